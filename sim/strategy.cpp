#include "sim/strategy.h"

namespace berth::sim {
namespace {

constexpr double kMaxPlansPerReplay = 1e5;

using BaselineCost = float (*)(const Turn&, NodeId);

// SplitMix64's mixing (Steele, Lea and Flood, 2014). The least of independent draws is a uniform choice.
float random_cost(const Turn& turn, NodeId node) {
  std::uint64_t bits = turn.draw + (node * 0x9e3779b97f4a7c15U);
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111ebU;
  return static_cast<float>(bits >> 40U);
}

float round_robin_cost(const Turn& turn, NodeId node) {
  constexpr NodeId kExactInFloat = 1U << 24U;
  return static_cast<float>((node - turn.next) % kExactInFloat);
}

std::shared_ptr<const Chain> baseline_chain(const Chain& spread, const Strategy& strategy, BaselineCost cost) {
  auto chain = std::make_shared<Chain>();
  chain->name = strategy.name;
  chain->filters = spread.filters;
  auto cost_of = [cost, turn = strategy.turn](NodeId node) { return cost(*turn, node); };
  chain->weighers = {{strategy.name, std::make_shared<BaselineWeigher<decltype(cost_of)>>(cost_of)}};
  chain->indexes = spread.indexes;
  chain->node_budget = kMaxAmount;
  return chain;
}

Rebalancing read_rebalancing(Options& options) {
  return {options.number("interval_s", {3600, 1, 1e10}),
          {.max_moves = static_cast<std::size_t>(options.integer("max_moves", {20, 0, kMaxPlanMoves})),
           .min_gain = options.number("min_gain", {0.02, 0, 1e6}),
           .survive = std::nullopt,  // No simulated node fails.
           .cool_down = options.integer("cool_down_s", {600, 0, 1e10}),
           // Effort alone ends a search, so that a busy machine gives the same plans.
           .time_limit_seconds = 1e6,
           .effort = options.number("effort", {1, 0, 1000})}};
}

}  // namespace

std::vector<Strategy> read_strategies(Scenario& scenario, const Chains& chains, double duration_s) {
  const std::map<std::string, BaselineCost> baselines{{"random", random_cost}, {"round_robin", round_robin_cost}};
  Options& planner = scenario.settings().own("planner");
  const Rebalancing rebalancing = read_rebalancing(planner);
  Options& options = scenario.settings().own("simulation");
  std::vector<Strategy> strategies;
  for (const auto& item : options.list("policies", "random, round_robin, spread, pack, paper, default")) {
    const auto plus = item.rfind('+');
    const bool plans = plus != std::string::npos && lower(trim(item.substr(plus + 1))) == "planner";
    const std::string name = lower(trim(plans ? item.substr(0, plus) : item));
    Strategy strategy{.name = plans ? name + "+planner" : name};
    if (chains.contains(name)) {
      strategy.chain = chains.at(name);
    } else if (baselines.contains(name)) {
      strategy.chain = baseline_chain(*chains.at("spread"), strategy, baselines.at(name));
    } else {
      std::vector<std::string> names;
      for (const auto& entry : chains) names.push_back(entry.first);
      for (const auto& entry : baselines) names.push_back(entry.first);
      options.reject("policies",
                     fmt::format("there is no chain or baseline {}{}", quote(name), suggestion(name, names)));
    }
    if (plans) {
      if (!chains.contains(name) || strategy.chain->min_max)
        options.reject("policies", quote(name) + " has no costs that the planner could sum");
      if (duration_s / rebalancing.interval_s > kMaxPlansPerReplay)
        planner.reject("interval_s", fmt::format("this makes more than {} plans", kMaxPlansPerReplay));
      strategy.rebalancing = rebalancing;
    }
    strategies.push_back(std::move(strategy));
  }
  if (strategies.empty()) options.reject("policies", "name at least one");
  return strategies;
}

}  // namespace berth::sim
