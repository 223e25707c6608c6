// The Boost paper's experiment (Fernández-Cerero and others, section 5), in simulated time.
#include <cmath>
#include <numeric>

#include "sim/boost/data_centre.h"
#include "sim/experiments.h"

namespace berth::sim {
namespace {

constexpr double kMostJobs = 1e6;

// Tables 2 to 4: the measured mean gap, and the mean scheduling time of Mesos, Omega, and Boost for each job.
struct PaperLoad {
  double gap_s;
  std::array<double, 3> scheduling_s;
};
constexpr std::array<PaperLoad, 3> kPaperLoads{
    {{105, {128.49, 179.45, 101.17}}, {87, {148.99, 270.97, 110.91}}, {69, {246'000, 510.32, 130.80}}}};

DataCentre read_data_centre(Options& options) {
  const auto whole = [&](std::string_view key, const NumberRule& rule) {
    return static_cast<int>(options.integer(key, rule));
  };
  const auto kind = [&](const std::string& name, double tasks, double duration_s, double millicores) {
    return JobKind{options.number(name + "_tasks", {tasks, 1, 1e5}),
                   options.number(name + "_duration_s", {duration_s, 0.01, 1e8}),
                   whole(name + "_millicores", {millicores, 1, 1e6})};
  };
  const double idle_watts = options.number("idle_watts", {260, 0, 1e5});
  return {.machines = whole("machines", {1000, 1, 1e5}),
          .machine_millicores = whole("machine_millicores", {4000, 1, 1e6}),
          .favoured_machines = whole("favoured_machines", {20, 1, 1e5}),
          .batch_schedulers = whole("schedulers", {4, 1, 1000}),
          .duration_s = kSecondsPerDay * options.number("days", {15, 0.01, 365}),
          .job_decision_s = options.number("job_decision_s", {1, 0, 1e4}),
          .task_decision_s = options.number("task_decision_s", {0.1, 0, 1e4}),
          .selection_s = options.number("selection_s", {0.1, 0, 1e4}),
          .idle_watts = idle_watts,
          .peak_watts = options.number("peak_watts", {2 * idle_watts, idle_watts, 1e6}),
          .batch = kind("batch", 180, 90, 300),
          .service = kind("service", 30, 2000, 500)};
}

std::vector<double> read_list(Options& options, std::string_view key, std::vector<double> fallback) {
  std::vector<double> values = options.has(key) ? options.numbers(key) : std::move(fallback);
  const auto is_sound = [](double value) { return value > 0 && value <= 1e6; };
  if (values.size() > 10 || !std::ranges::all_of(values, is_sound))
    options.reject(key, "it takes up to 10 numbers, above 0 and up to 1e6");
  return values;
}

double average(const std::vector<double>& values) {
  return values.empty() ? NAN : std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

double ninetieth(std::vector<double> values) {
  if (values.empty()) return NAN;
  const auto at = values.begin() + static_cast<std::ptrdiff_t>(values.size() * 9 / 10);
  std::ranges::nth_element(values, at);
  return *at;
}

struct Indicator {
  const char* label;
  const char* key;
  int decimals;
  double (*read)(const Operation&);
};
constexpr std::array<Indicator, 14> kIndicators{{
    {"S", "scheduling_s", 1, [](const Operation& run) { return average(run.scheduling_s); }},
    {"S p90", "scheduling_p90_s", 1, [](const Operation& run) { return ninetieth(run.scheduling_s); }},
    {"Q1", "first_queue_s", 1, [](const Operation& run) { return average(run.first_queue_s); }},
    {"Q1 p90", "first_queue_p90_s", 1, [](const Operation& run) { return ninetieth(run.first_queue_s); }},
    {"Qn", "whole_queue_s", 1, [](const Operation& run) { return average(run.whole_queue_s); }},
    {"Qn p90", "whole_queue_p90_s", 1, [](const Operation& run) { return ninetieth(run.whole_queue_s); }},
    {"C", "makespan_s", 1, [](const Operation& run) { return average(run.makespan_s); }},
    {"C p90", "makespan_p90_s", 1, [](const Operation& run) { return ninetieth(run.makespan_s); }},
    {"timed out %", "timed_out_percent", 1, [](const Operation& run) { return 100 * run.timed_out_share; }},
    {"locked %", "locked_percent", 1, [](const Operation& run) { return 100 * run.locked_share; }},
    {"conflicts", "conflicts", 0, [](const Operation& run) { return run.conflicts; }},
    {"MWh", "energy_mwh", 2, [](const Operation& run) { return run.energy_mwh; }},
    {"optimistic %", "optimistic_percent", 0, [](const Operation& run) { return 100 * run.optimistic_share; }},
    {"R2", "r_squared", 2, [](const Operation& run) { return run.r_squared.value_or(NAN); }},
}};

std::string paper_figure(double gap_s, std::size_t manager) {
  const auto* const load = std::ranges::find(kPaperLoads, gap_s, &PaperLoad::gap_s);
  if (load == kPaperLoads.end() || manager >= load->scheduling_s.size()) return "";
  return fmt::format("{:.1f}", load->scheduling_s.at(manager));
}

std::string manager_name(const Manager& manager) {
  if (manager.fixed) return std::string(way_name(*manager.fixed));
  return manager.pace.period_seconds == 0 ? "boost" : fmt::format("boost every {} s", manager.pace.period_seconds);
}

// Each indicator's mean over the runs. The seeds are a copy, so every manager meets the same jobs.
std::vector<double> measure_manager(const DataCentre& centre, double gap_s, const Manager& manager, std::int64_t runs,
                                    std::mt19937_64 seeds) {
  std::vector<double> means(kIndicators.size());
  for (std::int64_t run = 0; run < runs; ++run) {
    const auto jobs = draw_jobs(centre, gap_s, seeds());
    const auto earlier_jobs = draw_jobs(centre, gap_s, seeds());
    const Operation operation = operate(centre, earlier_jobs, jobs, manager, seeds());
    for (std::size_t at = 0; at < means.size(); ++at)
      means[at] += kIndicators.at(at).read(operation) / static_cast<double>(runs);
  }
  return means;
}

}  // namespace

Report compare_boost(Scenario& scenario) {
  Options& options = scenario.settings().own("boost");
  const DataCentre centre = read_data_centre(options);
  const auto gaps = read_list(options, "gaps_s", {kPaperLoads[0].gap_s, kPaperLoads[1].gap_s, kPaperLoads[2].gap_s});
  if (gaps.empty() || centre.duration_s / std::ranges::min(gaps) > kMostJobs)
    options.reject("gaps_s", "it needs a gap, and a run may have up to a million batch jobs");
  const double exploration = options.number("exploration", {0.04, 0, 0.5});
  std::vector<Manager> managers{{Way::kPessimistic}, {Way::kOptimistic}, {std::nullopt, {0, exploration}}};
  for (const double period : read_list(options, "periods_s", {}))
    managers.push_back({std::nullopt, {period, exploration}});
  const std::int64_t runs = options.integer("runs", {5, 1, 100});
  scenario.settings().shared("chain:spread");  // Built into every scenario, though this one runs no chain.
  scenario.reject_unknown();

  Table table{"Batch jobs", "results.csv", {{"way", "way"}, {"gap", "gap_s"}, {"paper's S", "paper_scheduling_s"}}};
  for (const Indicator& indicator : kIndicators) table.headings.push_back({indicator.label, indicator.key});
  Report report{scenario.title()};
  for (const double gap : gaps) {
    Plot plot{Plot::Kind::kBars, fmt::format("Mean scheduling time at a gap of {} s", gap)};
    for (std::size_t at = 0; at < managers.size(); ++at) {
      const auto means = measure_manager(centre, gap, managers[at], runs, scenario.random(Stream::kClasses));
      std::vector row{manager_name(managers[at]), fmt::format("{}", gap), paper_figure(gap, at)};
      for (std::size_t column = 0; column < means.size(); ++column) {
        const int decimals = kIndicators.at(column).decimals;
        row.push_back(std::isnan(means[column]) ? "" : fmt::format("{:.{}f}", means[column], decimals));
      }
      if (!std::isnan(means.front())) plot.series.push_back({row.front(), {{0, means.front()}}});
      table.rows.push_back(std::move(row));
    }
    if (!plot.series.empty()) report.plots.push_back(std::move(plot));
  }
  report.tables.push_back(std::move(table));
  report.notes = {
      fmt::format("{} machines for {} days; the mean of {} runs. Boost trains on another trace, then on its own.",
                  centre.machines, centre.duration_s / kSecondsPerDay, runs),
      "In seconds: S from arrival to the last task's claim, Q1 the wait for the first decision, Qn all waiting, and C "
      "from arrival to completion. Conflicts, time-outs, the lock and energy count service jobs too.",
      "The paper's S is for Mesos, Omega and Boost in its own setting, whose sizes and powers it does not state."};
  return report;
}

}  // namespace berth::sim
