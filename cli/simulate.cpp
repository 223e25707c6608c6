#include "sim/simulate.h"

#include <cstdio>

#include "base/text.h"
#include "cli/commands.h"
#include "service/matrix/matrix_learner.h"

namespace berth::cli {

int simulate(const SimulateOptions& options) {
  sim::Invocation invocation{.scenario = options.scenario,
                             .read_ledger =
                                 [](const std::string& path) {
                                   Fleet fleet = read_ledger(path);
                                   apply_learning(fleet);
                                   return fleet;
                                 },
                             .progress = [](const std::string& line) { fmt::print(stderr, "{}\n", line); }};
  if (!options.seed.empty()) {
    const std::int64_t seed = parse_integer(options.seed).value_or(-1);
    if (seed < 0) invalid("--seed: {} is not a whole number from 0", quote(options.seed));
    invocation.seed = seed;
  }
  const sim::Report report = sim::simulate(invocation);
  fmt::print("{}", sim::as_text(report));
  if (!options.report.empty()) {
    sim::write_report(report, options.report);
    fmt::print(stderr, "wrote {}/report.html\n", options.report);
  }
  return 0;
}

}  // namespace berth::cli
