// The goal `consolidate`: empty nodes with few moves, while those that take their workloads stay within max_slowdown.
#include "models/capacity/failover.h"
#include "service/planner/goal.h"
#include "service/planner/goals/shares.h"
#include "service/planner/room.h"
#include "service/planner/soft_policy.h"

namespace berth {
namespace {

constexpr Motive kConsolidateMotive{"consolidate"};
constexpr double kDefaultMaxSlowdown = 1.05;
constexpr std::size_t kKeepersTried = 8;
constexpr std::size_t kEmptyingPackingWork = 8000;

// The workloads that failures would leave with these nodes switched off; 0 if the chain does not keep failover.
std::int64_t stranded_without(const Proposal& proposal, std::span<const NodeId> off) {
  for (const auto& step : proposal.chain().filters) {
    const auto* keeper = dynamic_cast<const FailoverKeeper*>(step.filter.get());
    if (keeper == nullptr) continue;
    Failover failover(proposal.fleet(), keeper->scope());
    for (const NodeId node : off) failover.close(node);
    return failover.left_in_all();
  }
  return 0;
}

// Of the empty nodes, as many as failover can spare.
std::vector<NodeId> spare_nodes(const Proposal& proposal, std::vector<NodeId> off, std::vector<NodeId> idle) {
  const std::int64_t stranded = stranded_without(proposal, off);
  for (std::size_t stride = idle.size(); stride > 0; stride /= 2) {
    stride = std::min(stride, idle.size());
    std::vector<NodeId> more = off;
    more.insert(more.end(), idle.end() - static_cast<std::ptrdiff_t>(stride), idle.end());
    if (stride == 0 || stranded_without(proposal, more) > stranded) continue;
    off = std::move(more);
    idle.resize(idle.size() - stride);
    stride *= 2;
  }
  return off;
}

// Nodes are emptied from the front of an order, into keepers that are taken from its back only as they are needed.
// So nothing moves to a node that could have been emptied later.
class Consolidation {
 public:
  Consolidation(Proposal start, const ShareTable& shares, std::vector<NodeId> order, double until)
      : proposal_(std::move(start)), order_(std::move(order)), until_(until) {
    const PlanRequest& request = proposal_.request();
    limit_ = request.max_slowdown > 0 ? request.max_slowdown : kDefaultMaxSlowdown;
    keep_enough(shares);
    for (const NodeId node : order_) {
      if (!keepers_.contains(node)) undecided_.insert(node);
    }
  }

  void run() {
    for (const NodeId node : order_) {
      if (keepers_.contains(node) || proposal_.fleet().node(node).has_holds()) continue;
      // Passing over it would let a smaller budget take a path that a larger one does not.
      if (std::cmp_greater(proposal_.fleet().node(node).resident_count(), proposal_.moves_left())) {
        is_over_budget_ = true;
        return;
      }
      if (proposal_.time_left() < until_) return;
      undecided_.erase(node);
      if (!try_to_empty(node)) keepers_.insert(node);
    }
  }

  [[nodiscard]] const Proposal& proposal() const { return proposal_; }
  [[nodiscard]] const std::vector<NodeId>& emptied() const { return emptied_; }
  [[nodiscard]] bool is_over_budget() const { return is_over_budget_; }
  [[nodiscard]] double limit() const { return limit_; }

 private:
  // No fewer nodes could hold what runs.
  void keep_enough(const ShareTable& shares) {
    Amounts3 lacking{};
    for (const NodeId node : order_) std::ranges::transform(lacking, shares[node].used, lacking.begin(), std::plus());
    for (auto node = order_.rbegin(); node != order_.rend() && std::ranges::max(lacking) > 1e-6; ++node) {
      keepers_.insert(*node);
      for (std::size_t at = 0; at < kDimensions; ++at) {
        const double fullest = at == kLoadShare ? limit_ : 1;
        lacking[at] -= shares[*node].per_capacity[at] > 0 ? fullest / shares[*node].per_capacity[at] : 0;
      }
    }
  }

  bool try_node(Proposal& state, const MoveUnit& unit, NodeId node) const {
    Proposal trial = state;
    if (harms_soft_policy(state.fleet(), *unit.front(), node) || !trial.try_move(unit, node, kConsolidateMotive) ||
        !is_within_slowdown(trial, node, limit_)) {
      return false;
    }
    state = std::move(trial);
    return true;
  }

  bool try_keepers(Proposal& state, const MoveUnit& unit, const NodeSet& keepers) const {
    return std::ranges::any_of(state.offers(unit, kKeepersTried * unit.size(), &keepers),
                               [&](const auto& offer) { return try_node(state, unit, offer.node); });
  }

  std::optional<NodeId> try_new_keeper(Proposal& state, const MoveUnit& unit) const {
    Fleet fleet = state.fleet();
    for (const auto& member : unit) fleet.apply(DropConsumer{member->uuid});
    const Workload workload = unit.front()->workload();
    const NodeSet passing = Evaluation(fleet, state.chain(), workload, false).passing(undecided_);
    std::size_t tried = 0;
    for (auto node = order_.rbegin(); node != order_.rend() && tried < 4 * kKeepersTried; ++node) {
      if (!passing.contains(*node)) continue;
      if (try_node(state, unit, *node)) return *node;
      ++tried;
    }
    return std::nullopt;
  }

  bool try_packing(Proposal& state, const std::vector<Cow<Consumer>>& residents) const {
    Proposal trial = proposal_;
    if (!repack(trial, residents, kConsolidateMotive, keepers_, kEmptyingPackingWork)) return false;
    const auto is_fine = [&](const auto& resident) {
      const NodeId node = home_of(trial.fleet(), *trial.fleet().consumer(resident->uuid));
      return is_within_slowdown(trial, node, limit_) && !harms_soft_policy(proposal_.fleet(), *resident, node);
    };
    if (!std::ranges::all_of(residents, is_fine)) return false;
    state = std::move(trial);
    return true;
  }

  bool try_to_empty(NodeId node) {
    std::vector<Cow<Consumer>> residents = proposal_.residents(node);
    std::ranges::stable_sort(residents, std::greater(), [&](const auto& each) {
      const Amounts3 amounts = amounts_of(proposal_.fleet(), *each);
      return std::tuple(amounts[kLoadShare], amounts[kMemoryShare], amounts[kVcpuShare]);
    });
    Proposal state = proposal_;
    NodeSet keepers = keepers_;
    bool may_pack = true;
    for (const auto& resident : residents) {
      const MoveUnit unit = state.unit_of(resident);
      if (state.has_moved(*resident) || try_keepers(state, unit, keepers)) continue;
      if (std::exchange(may_pack, false) && try_packing(state, residents)) break;
      const auto added = try_new_keeper(state, unit);
      if (!added) return false;
      keepers.insert(*added);
    }
    // Each keeper is within the limit, but nodes that took nothing in may be past it.
    if (state.mean_slowdown() > std::max(limit_, proposal_.mean_slowdown()) + 1e-6) return false;
    emptied_.push_back(node);
    if (stranded_without(state, emptied_) > stranded_) {
      emptied_.pop_back();
      return false;
    }
    proposal_ = std::move(state);
    keepers_ = std::move(keepers);
    return true;
  }

  Proposal proposal_;
  std::vector<NodeId> order_;
  double until_;  // The share of the time limit that it leaves.
  double limit_ = 0;
  NodeSet keepers_;
  NodeSet undecided_;
  std::int64_t stranded_ = stranded_without(proposal_, {});
  std::vector<NodeId> emptied_;
  bool is_over_budget_ = false;
};

bool runs_workloads(const Node& node) { return !node.cohorts.empty(); }

// The nodes in use, by rising `key`. Those that have a workload that cannot move come last, as keepers.
std::vector<NodeId> emptying_order(const Proposal& proposal, const auto& key) {
  std::vector<std::pair<std::tuple<bool, double, double>, NodeId>> ranked;
  proposal.context().open.for_each([&](NodeId id) {
    const Node& node = proposal.fleet().node(id);
    if (!runs_workloads(node)) return;
    bool is_held = node.has_holds();
    node.consumers.for_each([&](const Uuid& /*uuid*/, const Cow<Consumer>& consumer) {
      // Few workloads can be held at all, and the full question is slow to ask of each.
      const bool may_be_held =
          consumer->own_constraints || consumer->move || consumer->moved_at > 0 || proposal.size() > 0;
      is_held = is_held || (may_be_held && !proposal.why_fixed(*consumer, Need::kGoal).empty());
    });
    ranked.emplace_back(std::tuple_cat(std::tuple(is_held), key(node)), id);
  });
  std::ranges::sort(ranked);
  std::vector<NodeId> order;
  for (const auto& [rank, id] : ranked) order.push_back(id);
  return order;
}

}  // namespace

double nodes_in_use(const Fleet& fleet) {
  double count = 0;
  fleet.for_each_node([&](const Node& node) { count += runs_workloads(node) ? 1 : 0; });
  return count;
}

std::string consolidate(Proposal& proposal, Plan& plan) {
  std::vector<NodeId> open;
  proposal.context().open.for_each([&](NodeId id) { open.push_back(id); });
  const ShareTable shares(proposal.fleet(), open);
  const auto size = [&](const Node& node) {
    return -(shares[node.id].per_capacity[kVcpuShare] > 0 ? shares[node.id].per_capacity[kVcpuShare]
                                                          : shares[node.id].per_capacity[kMemoryShare]);
  };
  const auto moves = [](const Node& node) { return static_cast<double>(node.resident_count()); };
  const auto copied = [&](const Node& node) { return moves(node) + (shares[node.id].used[kMemoryShare] * 1e-9); };

  // The first order takes the fewest moves for each node. The second frees the most where sizes differ.
  Consolidation cheapest(
      proposal, shares,
      emptying_order(proposal, [&](const Node& node) { return std::tuple(copied(node), size(node)); }),
      proposal.time_left() / 2);
  cheapest.run();
  Consolidation smallest(
      proposal, shares,
      emptying_order(proposal, [&](const Node& node) { return std::tuple(size(node), copied(node)); }), 0);
  smallest.run();
  const auto merit = [](const Consolidation& way) {
    return std::pair(way.emptied().size(), way.proposal().moves_left());
  };
  const Consolidation& best = merit(smallest) > merit(cheapest) ? smallest : cheapest;
  proposal = best.proposal();

  std::vector<NodeId> idle;
  proposal.fleet().for_each_node([&](const Node& node) {
    const bool can_host = shares[node.id].per_capacity != Amounts3{} && !node.root().has_trait(kSharingTrait);
    if (can_host && node.consumers.empty() && !node.has_holds() && std::ranges::count(best.emptied(), node.id) == 0)
      idle.push_back(node.id);
  });
  for (const NodeId node : spare_nodes(proposal, best.emptied(), idle))
    plan.switch_off.push_back(proposal.fleet().node(node).root().name);
  std::ranges::sort(plan.switch_off);
  std::string reason = fmt::format("Nodes emptied within a slowdown of {}: {}.", best.limit(), best.emptied().size());
  if (best.is_over_budget()) reason += " The next would take more than max_moves.";
  if (!knows_of_slowdown(proposal.fleet())) reason += " Slowdown is unknown, so only capacity bounds the plan.";
  return reason;
}

}  // namespace berth
