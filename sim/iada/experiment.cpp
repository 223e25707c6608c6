// IADA's simulated experiment (Meyer et al., 2022, section 4.3).
#include <filesystem>

#include "base/clock.h"
#include "models/iada/trace_csv.h"
#include "service/config/chains.h"
#include "sim/estimate.h"
#include "sim/experiments.h"
#include "sim/iada/trial.h"

namespace berth::sim {
namespace {

constexpr double kMostHosts = 1000;

struct Result {
  std::size_t hosts = 0;
  std::string policy;
  std::vector<TrialOutcome> trials;

  [[nodiscard]] double mean(double TrialOutcome::* figure) const { return estimate(trials, figure).mean; }
  [[nodiscard]] std::vector<double> response_times(std::size_t limit) const {
    std::vector<double> times(trials.size());
    std::ranges::transform(trials, times.begin(), [&](const TrialOutcome& each) { return each.response_times[limit]; });
    return times;
  }
  [[nodiscard]] double slowdown() const { return mean(&TrialOutcome::slowdown); }
};

std::vector<Series> read_traces(const Scenario& scenario, Options& options) {
  if (options.text("traces").empty()) options.reject("traces", "name a folder of CSV files");
  std::vector<std::string> paths;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(scenario.resolve(options.text("traces")), ignored)) {
    if (lower(entry.path().extension().string()) == ".csv") paths.push_back(entry.path().string());
  }
  if (paths.empty()) options.reject("traces", "there is no CSV file in " + quote(options.text("traces")));
  std::ranges::sort(paths);
  std::vector<Series> traces;
  for (const auto& path : paths)
    traces.push_back(iada::read_trace({path, read_file(path)}, iada::Columns::kIada).series);
  return traces;
}

std::optional<iada::Classifier> read_classifier(const Scenario& scenario, Options& options) {
  if (!options.has("training")) return std::nullopt;
  return scenario.read(options, "training", [](const std::string& text) {
    return iada::Classifier(Json::parse(iada::train_classifier({.data = {{"training data", text}}})));
  });
}

std::vector<double> read_queue_limits(Options& options) {
  std::vector<double> limits =
      options.has("queue_limits") ? options.numbers("queue_limits") : std::vector{4.0, 40.0, 400.0};
  if (limits.size() > 10 || !std::ranges::all_of(limits, [](double limit) { return limit >= 1 && limit <= 1e6; }))
    options.reject("queue_limits", "it takes up to 10 numbers from 1 to 1e6");
  return limits;
}

Setup read_setup(Scenario& scenario) {
  const auto chains = read_chains(scenario.settings());
  Options& options = scenario.settings().own("iada");
  Options& planner = scenario.settings().own("planner");
  const auto count = [&](std::string_view key, const NumberRule& rule) {
    return static_cast<std::size_t>(options.integer(key, rule));
  };
  Setup setup{.traces = read_traces(scenario, options),
              .classifier = read_classifier(scenario, options),
              .per_host = count("per_host", {4, 1, 64}),
              .spare_slots = count("spare_slots", {1, 1, 64}),
              .migration_s = count("migration_s", {18, 0, kStepSeconds}),
              .plan_spacing_s = count("plan_spacing_s", {60, 0, 1e6}),
              .queue_limits = read_queue_limits(options),
              .request = {.max_moves = kMaxPlanMoves,
                          .min_gain = planner.number("min_gain", {0.1, 0, 1e6}),
                          .survive = std::nullopt,
                          .cool_down = planner.integer("cool_down_s", {0, 0, 1e10}),
                          .time_limit_seconds = 1e6,  // Effort alone ends a search, so results repeat.
                          .effort = planner.number("effort", {0.01, 0, 1000})}};
  const std::size_t shortest = std::ranges::min(setup.traces, {}, &Series::rows).rows();
  setup.steps = std::min(shortest, count("duration_s", {7200, 1, 1e7})) / kStepSeconds;
  if (setup.steps < kSegments) options.reject("traces", fmt::format("each must last {} s", kSegments * kStepSeconds));
  const std::string chain = options.text("chain", "default");
  if (!chains.contains(chain)) options.reject("chain", "there is no chain " + quote(chain));
  setup.chain = chains.at(chain);
  return setup;
}

std::vector<std::size_t> read_sizes(Options& options) {
  std::vector<std::size_t> sizes;
  for (const auto& item : options.list("hosts", "6, 12, 24, 48")) {
    const std::int64_t hosts = parse_integer(item).value_or(0);
    if (hosts < 2 || hosts > kMostHosts) options.reject("hosts", fmt::format("each must be from 2 to {}", kMostHosts));
    sizes.push_back(static_cast<std::size_t>(hosts));
  }
  if (sizes.empty()) options.reject("hosts", "name at least one size");
  return sizes;
}

// Each size's results are those of kSchedules, in order.
void add_results(Report& report, const std::vector<Result>& results) {
  Table table{"Results",
              "results.csv",
              {{"policy", "policy"},
               {"hosts", "hosts"},
               {"mean slowdown", "mean_slowdown"},
               {"standard error", "standard_error"},
               {"IADA is lower by %", "iada_gain_percent"},
               {"paper's score a host", "paper_score"},
               {"plans", "plans"},
               {"moves", "moves"}}};
  Plot plot{Plot::Kind::kLines, "Mean slowdown", "hosts"};
  for (const auto& schedule : kSchedules) plot.series.push_back({std::string(schedule.name)});
  for (std::size_t at = 0; at < results.size(); ++at) {
    const Result& result = results[at];
    const std::size_t policy = at % kSchedules.size();
    const Result& dynamic = results[at - policy + kSchedules.size() - 1];
    table.rows.push_back({result.policy, std::to_string(result.hosts), fmt::format("{:.3f}", result.slowdown()),
                          fmt::format("{:.3f}", estimate(result.trials, &TrialOutcome::slowdown).standard_error),
                          fmt::format("{:.1f}", 100 * (1 - (dynamic.slowdown() / result.slowdown()))),
                          fmt::format("{:.2f}", result.mean(&TrialOutcome::paper_score)),
                          fmt::format("{:.0f}", result.mean(&TrialOutcome::plans)),
                          fmt::format("{:.0f}", result.mean(&TrialOutcome::moves))});
    plot.series[policy].points.emplace_back(result.hosts, result.slowdown());
  }
  report.tables.push_back(std::move(table));
  report.plots.push_back(std::move(plot));
}

void add_response_times(Report& report, const std::vector<Result>& results, const std::vector<double>& limits) {
  Table table{"Response time, over that on an idle host",
              "response_times.csv",
              {{"policy", "policy"},
               {"hosts", "hosts"},
               {"queue limit", "queue_limit"},
               {"response time", "response_time"},
               {"IADA is lower by %", "iada_gain_percent"},
               {"+/-", "iada_gain_margin"}}};
  for (std::size_t limit = 0; limit < limits.size(); ++limit) {
    for (std::size_t at = 0; at < results.size(); ++at) {
      const Result& dynamic = results[at - (at % kSchedules.size()) + kSchedules.size() - 1];
      const auto times = results[at].response_times(limit);
      const Estimate gain = percent_lower(dynamic.response_times(limit), times);
      table.rows.push_back({results[at].policy, std::to_string(results[at].hosts), fmt::format("{}", limits[limit]),
                            fmt::format("{:.2f}", estimate(times).mean), fmt::format("{:.1f}", gain.mean),
                            fmt::format("{:.1f}", gain.margin)});
    }
  }
  report.tables.push_back(std::move(table));
}

}  // namespace

Report compare_iada(Scenario& scenario) {
  const Setup setup = read_setup(scenario);
  Options& options = scenario.settings().own("iada");
  const std::vector<std::size_t> sizes = read_sizes(options);
  const std::int64_t trials = options.integer("trials", {10, 1, 1000});
  scenario.reject_unknown();

  const std::vector<Timeline> timelines = follow_traces(setup);
  std::mt19937_64 random = scenario.random(Stream::kClasses);
  std::vector<Result> results;
  for (const std::size_t hosts : sizes) {
    const Stopwatch watch;
    const std::size_t first = results.size();
    for (const auto& schedule : kSchedules) results.push_back({hosts, std::string(schedule.name)});
    for (std::int64_t trial = 0; trial < trials; ++trial) {
      const std::uint64_t seed = random();
      for (std::size_t at = 0; at < kSchedules.size(); ++at)
        results[first + at].trials.push_back(run_trial(setup, timelines, hosts, kSchedules[at].timing, seed));
    }
    scenario.invocation().progress(fmt::format("simulated {} hosts in {:.1f} s", hosts, watch.seconds()));
  }
  Report report{scenario.title()};
  add_results(report, results);
  add_response_times(report, results, setup.queue_limits);
  report.notes = {
      fmt::format("Simulated: {} applications a host for {} s, each one of {} traces from a random start; {} trials.",
                  setup.per_host, setup.steps * kStepSeconds, setup.traces.size(), trials),
      fmt::format("Truth: a model, not a measurement. Slowdown is 1 plus the contention with each neighbour, by the "
                  "thresholds' levels in each {} s. A move loads both hosts for {} s.",
                  kStepSeconds, setup.migration_s),
      "A host's processors, memory, disk and network are M/M/1 queues of limited length, loaded by the traces' use.",
      "+/- is a 95% interval.",
      fmt::format("Planner: chain {}, min_gain {}, effort {}. Segmented and IADA classify by {}.",
                  quote(setup.chain->name), setup.request.min_gain, setup.request.effort,
                  setup.classifier ? "the trained model" : "thresholds"),
      "The paper's simulation puts IADA's response time 37% below EVEN, 21% below CIAPA and 14% below Segmented."};
  return report;
}

}  // namespace berth::sim
