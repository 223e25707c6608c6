// The Boost paper's experiment (Fernández-Cerero and others, section 5), in simulated time.
#include <cmath>
#include <numeric>

#include "sim/boost/operation.h"
#include "sim/estimate.h"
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
  const auto kind = [&](const std::string& name, double tasks, double duration_s, double millicores, double memory_mb) {
    return JobKind{
        options.number(name + "_tasks", {tasks, 1, 1e5}),
        options.number(name + "_duration_s", {duration_s, 0.01, 1e8}),
        {whole(name + "_millicores", {millicores, 1, 1e6}), whole(name + "_memory_mb", {memory_mb, 1, 1e8})}};
  };
  const double idle_watts = options.number("idle_watts", {260, 0, 1e5});
  return {.machines = whole("machines", {1000, 1, 1e5}),
          .machine = {whole("machine_millicores", {4000, 1, 1e6}), whole("machine_memory_mb", {8000, 1, 1e8})},
          .start_fill = options.number("start_fill", {0.3, 0, 1}),
          .favoured_machines = whole("favoured_machines", {0, 0, 1e5}),
          .batch_schedulers = whole("schedulers", {4, 1, 1000}),
          .all_or_nothing = options.flag("all_or_nothing", true),
          .day_and_night = options.flag("day_and_night", true),
          .offers = options.flag("offers", true),
          .duration_s = kSecondsPerDay * options.number("days", {15, 0.01, 365}),
          .job_decision_s = options.number("job_decision_s", {1, 0, 1e4}),
          .task_decision_s = options.number("task_decision_s", {0.2, 0, 1e4}),
          .selection_s = options.number("selection_s", {0.1, 0, 1e4}),
          .idle_watts = idle_watts,
          .peak_watts = options.number("peak_watts", {2 * idle_watts, idle_watts, 1e6}),
          .batch = kind("batch", 180, 90, 300, 500),
          .service = kind("service", 30, 2000, 500, 1200)};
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

std::string cell(double value, int decimals) {
  return std::isnan(value) ? "" : fmt::format("{:.{}f}", value, decimals);
}

// Each takes one assumption back.
struct Ablation {
  const char* name;
  void (*apply)(DataCentre&);
};
constexpr std::array<Ablation, 7> kAblations{{
    {"nothing", [](DataCentre& /*centre*/) {}},
    {"all or nothing", [](DataCentre& centre) { centre.all_or_nothing = false; }},
    {"packing", [](DataCentre& centre) { centre.favoured_machines = centre.machines; }},
    {"start fill", [](DataCentre& centre) { centre.start_fill = 0; }},
    {"day and night", [](DataCentre& centre) { centre.day_and_night = false; }},
    {"offers", [](DataCentre& centre) { centre.offers = false; }},
    {"half a task's decision time", [](DataCentre& centre) { centre.task_decision_s /= 2; }},
}};

struct Experiment {
  DataCentre centre;
  std::vector<Manager> managers;  // The two fixed ways, and then Boost at each pace.
  std::int64_t runs = 0;
  std::mt19937_64 seeds;
};

// For each indicator, its value in each run.
using RunFigures = std::array<std::vector<double>, kIndicators.size()>;

// Every manager meets the same jobs.
RunFigures measure(const Experiment& experiment, double gap_s, const Manager& manager) {
  std::mt19937_64 seeds = experiment.seeds;
  RunFigures measures;
  for (std::int64_t run = 0; run < experiment.runs; ++run) {
    const auto jobs = draw_jobs(experiment.centre, gap_s, seeds());
    const auto earlier_jobs = draw_jobs(experiment.centre, gap_s, seeds());
    const Operation operation = operate(experiment.centre, earlier_jobs, jobs, manager, seeds());
    for (std::size_t at = 0; at < measures.size(); ++at) measures.at(at).push_back(kIndicators.at(at).read(operation));
  }
  return measures;
}

void add_loads(Report& report, const Experiment& experiment, const std::vector<double>& gaps) {
  Table table{"Batch jobs", "results.csv", {{"way", "way"}, {"gap", "gap_s"}, {"paper's S", "paper_scheduling_s"}}};
  for (const Indicator& indicator : kIndicators) table.headings.push_back({indicator.label, indicator.key});
  table.headings.push_back({"S +/-", "scheduling_margin_s"});
  for (const double gap : gaps) {
    Plot plot{Plot::Kind::kBars, fmt::format("Mean scheduling time at a gap of {} s", gap)};
    for (std::size_t at = 0; at < experiment.managers.size(); ++at) {
      const RunFigures measures = measure(experiment, gap, experiment.managers[at]);
      std::vector row{manager_name(experiment.managers[at]), fmt::format("{}", gap), paper_figure(gap, at)};
      for (std::size_t column = 0; column < measures.size(); ++column)
        row.push_back(cell(estimate(measures.at(column)).mean, kIndicators.at(column).decimals));
      const Estimate time = estimate(measures.front());
      row.push_back(cell(time.margin, 1));
      if (!std::isnan(time.mean)) plot.series.push_back({row.front(), {{0, time.mean}}});
      table.rows.push_back(std::move(row));
    }
    if (!plot.series.empty()) report.plots.push_back(std::move(plot));
  }
  report.tables.push_back(std::move(table));
}

void add_ablation(Report& report, const Experiment& whole, const std::vector<double>& gaps) {
  Table table{"S with one assumption left out", "ablation.csv", {{"left out", "left_out"}, {"gap", "gap_s"}}};
  for (const std::string name : {"pessimistic", "optimistic", "boost"})
    table.headings.insert(table.headings.end(), {{name, name + "_s"}, {"+/-", name + "_margin_s"}});
  table.headings.insert(table.headings.end(),
                        {{"Boost below the better way, %", "boost_gain_percent"}, {"+/-", "boost_gain_margin"}});
  for (const double gap : gaps) {
    for (const Ablation& ablation : kAblations) {
      Experiment experiment = whole;
      ablation.apply(experiment.centre);
      auto& row = table.rows.emplace_back(std::vector<std::string>{ablation.name, fmt::format("{}", gap)});
      const auto put = [&](Estimate figure) { row.insert(row.end(), {cell(figure.mean, 1), cell(figure.margin, 1)}); };
      std::array<std::vector<double>, 3> times;
      for (std::size_t at = 0; at < times.size(); ++at) {
        times.at(at) = measure(experiment, gap, experiment.managers[at]).front();
        put(estimate(times.at(at)));
      }
      put(percent_lower(times[2], estimate(times[0]).mean < estimate(times[1]).mean ? times[0] : times[1]));
    }
  }
  report.tables.push_back(std::move(table));
}

}  // namespace

Report compare_boost(Scenario& scenario) {
  Options& options = scenario.settings().own("boost");
  const DataCentre centre = read_data_centre(options);
  const auto read_gaps = [&](std::string_view key, std::vector<double> fallback) {
    std::vector<double> gaps = read_list(options, key, std::move(fallback));
    if (!gaps.empty() && centre.duration_s / std::ranges::min(gaps) > kMostJobs)
      options.reject(key, "a run may have up to a million batch jobs");
    return gaps;
  };
  const auto gaps = read_gaps("gaps_s", {kPaperLoads[0].gap_s, kPaperLoads[1].gap_s, kPaperLoads[2].gap_s});
  if (gaps.empty()) options.reject("gaps_s", "it needs a gap");
  const auto ablation_gaps = read_gaps("ablation_gaps_s", {});
  const double exploration = options.number("exploration", {0.04, 0, 0.5});
  Experiment experiment{centre,
                        {{Way::kPessimistic}, {Way::kOptimistic}, {std::nullopt, {0, exploration}}},
                        options.integer("runs", {5, 1, 100}),
                        scenario.random(Stream::kClasses)};
  for (const double period : read_list(options, "periods_s", {}))
    experiment.managers.push_back({std::nullopt, {period, exploration}});
  scenario.settings().shared("chain:spread");  // Built into every scenario, though this one runs no chain.
  scenario.reject_unknown();

  Report report{scenario.title()};
  add_loads(report, experiment, gaps);
  if (!ablation_gaps.empty()) add_ablation(report, experiment, ablation_gaps);
  report.notes = {
      fmt::format("{} machines for {} days; the mean of {} runs, and +/- is a 95% interval. Boost trains on another "
                  "trace, then on its own.",
                  centre.machines, centre.duration_s / kSecondsPerDay, experiment.runs),
      "In seconds: S from arrival to the last task's claim, Q1 the wait for the first decision, Qn all waiting, and C "
      "from arrival to completion. Conflicts, time-outs, the lock and energy count service jobs too.",
      "The paper's S is for Mesos, Omega and Boost in its authors' own simulator."};
  return report;
}

}  // namespace berth::sim
