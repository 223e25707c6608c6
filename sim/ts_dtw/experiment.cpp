#include "service/config/chains.h"
#include "sim/estimate.h"
#include "sim/experiments.h"
#include "sim/ts_dtw/batch_run.h"

namespace berth::sim {
namespace ts_dtw {
namespace {

constexpr std::array<std::pair<Rule, const char*>, 5> kRules{{{Rule::kTsDtw, "ts_dtw"},
                                                              {Rule::kMff, "mff"},
                                                              {Rule::kNol, "nol"},
                                                              {Rule::kRoundRobin, "round_robin"},
                                                              {Rule::kRandom, "random"}}};

std::vector<Setup> read_setups(Options& options) {
  const auto hosts = options.has("hosts") ? options.numbers("hosts") : std::vector<double>{5, 6, 7};
  const auto intervals = options.has("interval_s") ? options.numbers("interval_s") : std::vector<double>{40, 35, 30};
  if (hosts.empty()) options.reject("hosts", "give at least one number");
  if (intervals.size() != hosts.size())
    options.reject(options.has("interval_s") ? "interval_s" : "hosts", "give one interval_s for each number of hosts");
  Setup setup{.arrivals = static_cast<std::size_t>(options.integer("applications", {252, 1, 1e4})),
              .wave = {options.number("wave", {0.3, 0, 0.9}), options.number("wave_period_s", {1200, 60, 1e6})}};
  std::vector<Setup> setups;
  for (std::size_t at = 0; at < hosts.size(); ++at) {
    if (hosts[at] < 1 || hosts[at] > 256 || hosts[at] != std::floor(hosts[at]))
      options.reject("hosts", "each must be a whole number from 1 to 256");
    if (intervals[at] < 1 || intervals[at] > 3600) options.reject("interval_s", "each must be from 1 to 3600");
    setup.servers = static_cast<std::size_t>(hosts[at]);
    setup.interval_s = intervals[at];
    setups.push_back(setup);
  }
  return setups;
}

void add_comparison(Report& report, Setup setup, std::span<const std::uint64_t> seeds, const Chain& chain,
                    const Priors& priors) {
  Plot plot{Plot::Kind::kBars, fmt::format("Applications a minute on {} hosts", setup.servers)};
  for (const auto& [rule, name] : kRules) {
    std::vector<Result> results;
    for (const std::uint64_t seed : seeds) {
      setup.seed = seed;
      results.push_back(run_batch(setup, rule, chain, priors));
    }
    const Estimate throughput = estimate(results, &Result::per_minute);
    report.tables.front().rows.push_back({name, std::to_string(setup.servers), fmt::format("{:.3f}", throughput.mean),
                                          fmt::format("{:.3f}", throughput.standard_error),
                                          fmt::format("{:.2f}", estimate(results, &Result::mean_slowdown).mean)});
    plot.series.push_back({name, {{0, throughput.mean}}});
  }
  report.plots.push_back(std::move(plot));
}

}  // namespace
}  // namespace ts_dtw

Report compare_ts_dtw(Scenario& scenario) {
  if (scenario.settings().entries("chain:ts_dtw").empty())
    scenario.settings().add_text("[chain:ts_dtw]\nfilters = resource_fit\nweighers = ts_dtw\n", "built-in");
  const auto chain = read_chains(scenario.settings()).at("ts_dtw");
  Options& options = scenario.settings().own("ts_dtw");
  const auto setups = ts_dtw::read_setups(options);
  std::vector<std::uint64_t> seeds(options.integer("runs", {15, 1, 1000}));
  const auto records = static_cast<std::size_t>(options.integer("records", {1500, 10, 1e5}));
  scenario.reject_unknown();

  std::ranges::generate(seeds, scenario.random(Stream::kClasses));
  auto random = scenario.random(Stream::kKnowledge);
  const ts_dtw::Wave wave = setups.front().wave;
  const ts_dtw::Priors priors(records, wave, random);
  Report report{scenario.title(),
                {{"Results",
                  "results.csv",
                  {{"policy", "policy"},
                   {"hosts", "hosts"},
                   {"applications a minute", "per_minute"},
                   {"standard error", "standard_error"},
                   {"mean slowdown", "mean_slowdown"}}}}};
  for (const auto& setup : setups) {
    ts_dtw::add_comparison(report, setup, seeds, *chain, priors);
    scenario.invocation().progress(fmt::format("ran {} hosts", setup.servers));
  }
  report.notes = {
      fmt::format("Each host has five VMs, which start with one application each; {} more arrive. Means of {} runs.",
                  setups.front().arrivals, seeds.size()),
      "Speeds follow a model fitted to Tables 7 and 8 of Xiong et al. The counters are made up.",
      fmt::format("A background wave takes up to {:.0f}% of each host's CPU, with a period of {} s.", 100 * wave.height,
                  wave.period_s),
      fmt::format("ts_dtw and mff learn from the same {} history records.", records)};
  return report;
}

}  // namespace berth::sim
