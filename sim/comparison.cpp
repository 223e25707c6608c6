// The experiment `replay`: one trace under each policy, side by side.
#include "base/clock.h"
#include "service/config/chains.h"
#include "sim/experiments.h"
#include "sim/markup.h"
#include "sim/replay.h"

namespace berth::sim {
namespace {

constexpr double kJoulesPerKwh = 3.6e6;

using Outcomes = std::vector<std::pair<std::string, Outcome>>;

Table results_table(const Outcomes& outcomes, double duration_s) {
  Table table{"Results",
              "results.csv",
              {{"policy", "policy"},
               {"mean slowdown", "mean_slowdown"},
               {"p95", "p95_slowdown"},
               {"QoE misses %", "qoe_miss_percent"},
               {"refusals", "refusals"},
               {"moves", "moves"},
               {"nodes in use", "nodes_in_use"},
               {"energy kWh", "energy_kwh"}}};
  for (const auto& [name, outcome] : outcomes) {
    const Totals& sum = outcome.measures.integral;
    table.rows.push_back(
        {name, fmt::format("{:.3f}", sum.mean_slowdown()), fmt::format("{:.3f}", outcome.measures.p95_slowdown),
         fmt::format("{:.2f}", sum.miss_percent()), std::to_string(outcome.refusals), std::to_string(outcome.moves),
         fmt::format("{:.1f}", sum.nodes_in_use / duration_s), fmt::format("{:.2f}", sum.watts / kJoulesPerKwh)});
  }
  return table;
}

using Quantity = double (*)(const Totals&);

Plot overall(const Outcomes& outcomes, std::string title, Quantity quantity) {
  Plot plot{Plot::Kind::kBars, std::move(title)};
  for (const auto& [name, outcome] : outcomes)
    plot.series.push_back({name, {{0, quantity(outcome.measures.integral)}}});
  return plot;
}

Plot over_time(const Outcomes& outcomes, std::string title, Quantity quantity) {
  Plot plot{Plot::Kind::kLines, std::move(title), "simulated hours"};
  for (const auto& [name, outcome] : outcomes) {
    auto& points = plot.series.emplace_back(PlotSeries{name}).points;
    for (const auto& [second, totals] : outcome.measures.samples) points.emplace_back(second / 3600, quantity(totals));
  }
  return plot;
}

std::vector<Plot> results_plots(const Outcomes& all) {
  return {overall(all, "Mean run time beyond running alone, %",
                  [](const Totals& t) { return 100 * (t.mean_slowdown() - 1); }),
          overall(all, "Energy, kWh", [](const Totals& t) { return t.watts / kJoulesPerKwh; }),
          over_time(all, "Mean slowdown", [](const Totals& t) { return t.mean_slowdown(); }),
          over_time(all, "QoE misses, % of workloads", [](const Totals& t) { return t.miss_percent(); }),
          over_time(all, "Nodes in use", [](const Totals& t) { return t.nodes_in_use; }),
          over_time(all, "Workloads running", [](const Totals& t) { return t.workloads; })};
}

}  // namespace

Report compare_replays(Scenario& scenario) {
  const Chains chains = read_chains(scenario.settings());
  const World world = read_world(scenario, chains.at("default")->indexes);
  const auto strategies = read_strategies(scenario, chains, world.duration_s);
  scenario.reject_unknown();

  Outcomes outcomes;
  std::optional<Rebalancing> rebalancing;
  for (const auto& strategy : strategies) {
    const Stopwatch watch;
    outcomes.emplace_back(strategy.name, replay(scenario, world, strategy));
    scenario.invocation().progress(fmt::format("replayed {} in {:.1f} s", printable(strategy.name), watch.seconds()));
    if (strategy.rebalancing) rebalancing = strategy.rebalancing;
  }
  Report report{scenario.title(), {results_table(outcomes, world.duration_s)}, results_plots(outcomes), world.notes};
  if (rebalancing) {
    report.notes.push_back(
        fmt::format("Planner: up to {} moves every {} s, at effort {}. Moves take no time or energy.",
                    rebalancing->request.max_moves, rebalancing->interval_s, rebalancing->request.effort));
  }
  return report;
}

}  // namespace berth::sim
