// The goal `consolidate`: empty nodes with few moves, while those that take their workloads stay within max_slowdown.
#include <numeric>

#include "base/text.h"
#include "service/planner/failover_check.h"
#include "service/planner/goal.h"
#include "service/planner/goals/shares.h"
#include "service/planner/goals/tight_emptying.h"
#include "service/planner/room.h"

namespace berth {
namespace {

constexpr Motive kConsolidateMotive{"consolidate"};
constexpr double kDefaultMaxSlowdown = 1.05;
constexpr std::size_t kKeepersTried = 8;
constexpr std::size_t kEmptyingPackingWork = 8000;

// Copying this much local disk counts as one more move.
constexpr double kDiskWorthAMove = 1 << 20;

std::vector<NodeId> idle_nodes(const Proposal& proposal, const ShareTable& shares) {
  std::vector<NodeId> idle;
  for (const NodeId id : shares.nodes()) {
    const Node& node = proposal.fleet().node(id);
    const bool can_host = shares[id].per_capacity != Portions{} && !node.root().has_trait(kSharingTrait);
    if (can_host && node.consumers.empty() && !node.has_holds()) idle.push_back(id);
  }
  return idle;
}

// As many of the nodes that are empty already as failover can spare.
void switch_off_idle_nodes(Proposal& proposal, const ShareTable& shares) {
  const std::vector<NodeId> idle = idle_nodes(proposal, shares);
  std::span<const NodeId> rest = idle;
  // It takes them in long strides while that works, since each try may check every domain.
  for (std::size_t stride = rest.size(); !rest.empty() && proposal.has_time(0.5);) {
    stride = std::min(stride, rest.size());
    Proposal trial = proposal;
    const bool is_spared = trial.settle(rest.first(stride));
    if (is_spared) proposal = std::move(trial);
    if (is_spared || stride == 1) rest = rest.subspan(stride);
    stride = is_spared ? 2 * stride : (stride + 1) / 2;
  }
}

// Nodes are emptied from the front of an order, into keepers that are taken from its back only as they are needed.
// So nothing moves to a node that could have been emptied later.
class Consolidation {
 public:
  Consolidation(Proposal start, const ShareTable& shares, std::vector<NodeId> order, double until)
      : proposal_(std::move(start)), order_(std::move(order)), until_(until) {
    has_spare_ = idle_nodes(proposal_, shares).size() > proposal_.settled_count();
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
        next_moves_ = proposal_.size() + proposal_.fleet().node(node).resident_count();
        return;
      }
      if (!proposal_.has_time(until_)) return;
      undecided_.erase(node);
      if (!try_to_empty(node)) keepers_.insert(node);
    }
  }

  [[nodiscard]] const Proposal& proposal() const { return proposal_; }
  // The budget that one more node would take, if the budget was what ended the search; or else 0.
  [[nodiscard]] std::size_t next_moves() const { return next_moves_; }
  [[nodiscard]] double limit() const { return limit_; }

 private:
  // No fewer nodes could hold what runs.
  void keep_enough(const ShareTable& shares) {
    Portions lacking{};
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
    if (!trial.try_move(unit, node, kConsolidateMotive) || !is_within_slowdown(trial, node, limit_)) {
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
    const NodeSet passing = state.harmless_targets(unit, undecided_);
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
      return is_within_slowdown(trial, node, limit_);
    };
    if (!std::ranges::all_of(residents, is_fine)) return false;
    state = std::move(trial);
    return true;
  }

  // Room for a failure serves large workloads best when it is all on one node, so one node may stay on, empty.
  bool switch_off_or_keep_as_spare(Proposal& state, NodeId node) {
    if (Proposal trial = state; trial.settle({&node, 1})) {
      state = std::move(trial);
      return true;
    }
    if (has_spare_ || !state.settle({})) return false;
    return has_spare_ = true;
  }

  bool try_to_empty(NodeId node) {
    std::vector<Cow<Consumer>> residents = proposal_.residents(node);
    std::ranges::stable_sort(residents, std::greater(), [&](const auto& each) {
      const Portions amounts = amounts_of(proposal_.fleet(), *each);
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
    if (!state.fleet().node(node).consumers.empty()) return false;  // A broken rule has sent one here.
    // Each keeper is within the limit, but nodes that took nothing in may be past it.
    if (state.mean_slowdown() > std::max(limit_, proposal_.mean_slowdown()) + 1e-6) return false;
    if (!switch_off_or_keep_as_spare(state, node)) return false;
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
  std::size_t next_moves_ = 0;
  bool has_spare_ = false;
};

bool runs_workloads(const Node& node) { return node.workload_count() > 0; }

// The nodes in use, by rising `key`. Those that have a workload that cannot move come last, as keepers.
std::vector<NodeId> emptying_order(const Proposal& proposal, const auto& key) {
  std::vector<std::pair<std::tuple<bool, double, double, double>, NodeId>> ranked;
  proposal.context().open.for_each([&](NodeId id) {
    const Node& node = proposal.fleet().node(id);
    if (!runs_workloads(node)) return;
    bool is_held = node.has_holds();
    node.consumers.for_each([&](const Uuid& /*uuid*/, const Cow<Consumer>& consumer) {
      // Few workloads can be held at all, and the full question is slow to ask of each.
      const bool may_be_held = consumer->own_constraints || consumer->move || consumer->moved_at > 0 ||
                               proposal.request().is_sticky(*consumer) || proposal.size() > 0 ||
                               !proposal.request().restraints.empty();
      is_held = is_held || (may_be_held && !proposal.why_fixed(*consumer, Need::kGoal).empty());
    });
    ranked.emplace_back(std::tuple_cat(std::tuple(is_held), key(node)), id);
  });
  std::ranges::sort(ranked);
  std::vector<NodeId> order;
  for (const auto& [rank, id] : ranked) order.push_back(id);
  return order;
}

double nodes_in_use(const Fleet& fleet) {
  double count = 0;
  fleet.for_each_node([&](const Node& node) { count += runs_workloads(node) ? 1 : 0; });
  return count;
}

// Each node takes a move for each of its workloads, at the least.
std::size_t most_that_could_be_emptied(const Proposal& proposal, std::span<const NodeId> nodes) {
  std::vector<std::int64_t> counts;
  for (const NodeId node : nodes) counts.push_back(proposal.fleet().node(node).workload_count());
  std::ranges::sort(counts);
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  return std::ranges::upper_bound(counts, static_cast<std::int64_t>(proposal.moves_left())) - counts.begin();
}

// An older CPU has fewer features.
double cpu_features(const Node& node) {
  return static_cast<double>(std::ranges::count_if(
      node.root().traits, [](const Symbol& trait) { return trait.text().starts_with("HW_CPU_"); }));
}

void consolidate(Proposal& proposal, Plan& plan) {
  const ShareTable shares(proposal.fleet(), proposal.context().open);
  const auto size = [&](const Node& node) {
    return -(shares[node.id].per_capacity[kVcpuShare] > 0 ? shares[node.id].per_capacity[kVcpuShare]
                                                          : shares[node.id].per_capacity[kMemoryShare]);
  };
  const auto copied = [&](const Node& node) {
    const double disk_mb = 1024.0 * proposal.fleet().page_of(node.id).resource(kDiskGb).used[node.id % kPageRows];
    return static_cast<double>(node.workload_count()) + (disk_mb / kDiskWorthAMove) +
           (shares[node.id].used[kMemoryShare] * 1e-9);
  };
  switch_off_idle_nodes(proposal, shares);
  const std::size_t idle = proposal.settled_count();

  // The first order takes the fewest moves for each node. The second retires old and small nodes first.
  const auto by_moves = emptying_order(
      proposal, [&](const Node& node) { return std::tuple(copied(node), cpu_features(node), size(node)); });
  const auto by_age = emptying_order(
      proposal, [&](const Node& node) { return std::tuple(cpu_features(node), size(node), copied(node)); });
  const std::size_t bound = most_that_could_be_emptied(proposal, by_moves);
  const auto merit = [](const Proposal& way) { return std::tuple(way.switched_off().size(), way.settled_count()); };
  Consolidation cheapest(proposal, shares, by_moves, proposal.time_left() * 2 / 3);
  cheapest.run();
  Consolidation oldest(proposal, shares, by_age, proposal.time_left() / 2);
  oldest.run();
  const auto age = [&](const Proposal& way) {
    std::pair<double, double> sum;
    for (const NodeId node : way.switched_off())
      sum = {sum.first - cpu_features(way.fleet().node(node)), sum.second - size(way.fleet().node(node))};
    return std::tuple(merit(way), sum, way.moves_left());
  };
  const Consolidation& best = age(oldest.proposal()) > age(cheapest.proposal()) ? oldest : cheapest;
  if (best.proposal().settled_count() - idle < bound)
    empty_by_counting(proposal, by_age, kConsolidateMotive, best.limit());
  if (merit(proposal) <= merit(best.proposal())) proposal = best.proposal();
  take_back_what_uncovers(proposal, plan);

  for (const NodeId node : proposal.switched_off()) plan.switch_off.push_back(proposal.fleet().node(node).root().name);
  std::ranges::sort(plan.switch_off);
  plan.say(fmt::format("Nodes emptied within a slowdown of {}: {}.", best.limit(),
                       std::max(proposal.settled_count(), idle) - idle));
  if (proposal.settled_count() > plan.switch_off.size()) plan.say("One of them must stay on, as room for a failure.");
  if (bound > 0) plan.say(fmt::format("No plan within max_moves could empty more than {}.", bound));
  if (best.next_moves() > 0 && proposal.size() == best.proposal().size())
    plan.say(fmt::format("The next would take more than max_moves: at least {} moves in all.", best.next_moves()));
  if (!knows_of_slowdown(proposal.fleet())) plan.say("Slowdown is unknown, so only capacity bounds the plan.");
}

std::string explain_consolidation(const Fleet& before, const Fleet& /*after*/, const Chain& /*chain*/,
                                  const Relocation& move) {
  return fmt::format("It leaves {}, so that a node can be switched off.", quote(before.node(move.from).root().name));
}

const GoalRegistration kConsolidateGoal({"consolidate", consolidate, explain_consolidation, nodes_in_use,
                                         "nodes_in_use"});

}  // namespace
}  // namespace berth
