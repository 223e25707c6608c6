#include "service/planner/room.h"

#include "base/text.h"
#include "service/scheduler/packing.h"

namespace berth {
namespace {

constexpr std::size_t kNodesTriedForRoom = 16;
// Those that make way may need others to make way for them, this many times over.
constexpr int kRoomDepth = 1;

Workload as_one_workload(const Proposal& proposal, const MoveUnit& unit) {
  Consumer whole = *unit.front();
  for (std::size_t at = 1; at < unit.size(); ++at)
    whole.allocations.insert(whole.allocations.end(), unit[at]->allocations.begin(), unit[at]->allocations.end());
  return proposal.moving(whole);
}

// The residents whose leaving would bring the node nearer to admitting the unit: the most help first, then the least
// to copy. None if it would not admit the unit even with all of them gone.
std::vector<Cow<Consumer>> obstacles(const Proposal& proposal, const MoveUnit& unit, NodeId node) {
  const Workload whole = as_one_workload(proposal, unit);
  Fleet fleet = proposal.fleet();
  const Trial lifted(fleet, proposal.chain(), unit);
  std::vector<Cow<Consumer>> movable = proposal.residents(node);
  std::erase_if(movable, [&](const auto& resident) {
    return fleet.consumer(resident->uuid) == nullptr || !proposal.why_fixed(*resident, kRoomMotive.need).empty();
  });
  const Workload first = proposal.moving(*unit.front());
  if (!Trial(fleet, proposal.chain(), movable).weigh(first).admits(node)) return {};
  const float now = lifted.weigh(whole).distance(node);
  std::multimap<std::pair<float, std::int64_t>, Cow<Consumer>> by_help;
  for (const auto& resident : movable) {
    const float then = Trial(fleet, proposal.chain(), {&resident, 1}).weigh(whole).distance(node);
    if (then < now) by_help.emplace(std::pair(then, copied_mb(fleet, *resident)), resident);
  }
  movable.clear();
  for (const auto& [help, resident] : by_help) movable.push_back(resident);
  return movable;
}

bool make_room(Proposal& proposal, const MoveUnit& unit, const Motive& motive, const NodeSet& among, int depth);

// Sends residents elsewhere until the node takes the unit. If it fails, the proposal is of no more use.
bool clear_way(Proposal& proposal, const MoveUnit& unit, const Motive& motive, NodeId node, NodeSet elsewhere,
               int depth) {
  elsewhere.erase(node);
  const auto leaves = [&](const auto& resident) { return move_away(proposal, resident, kRoomMotive, &elsewhere); };
  const auto is_let_in = [&](const auto& resident) {
    return depth > 0 && make_room(proposal, proposal.unit_of(resident), kRoomMotive, elsewhere, depth - 1);
  };
  while (!proposal.try_move(unit, node, motive)) {
    if (proposal.moves_left() <= unit.size() || !proposal.has_time()) return false;
    const auto in_the_way = obstacles(proposal, unit, node);
    if (!std::ranges::any_of(in_the_way, leaves) && !std::ranges::any_of(in_the_way, is_let_in)) return false;
  }
  return true;
}

bool make_room(Proposal& proposal, const MoveUnit& unit, const Motive& motive, const NodeSet& among, int depth) {
  const auto is_fixed = [&](const auto& member) { return !proposal.why_fixed(*member, motive.need).empty(); };
  if (!proposal.has_time() || std::ranges::any_of(unit, is_fixed)) return false;
  // A node that a workload must leave is no place for those that make way.
  NodeSet others = among;
  others.erase(home_of(proposal.fleet(), *unit.front()));
  Fleet fleet = proposal.fleet();
  const Workload whole = as_one_workload(proposal, unit);
  std::optional<Proposal> best;
  for (const NodeId node : Trial(fleet, proposal.chain(), unit).weigh(whole).nearest(&others, kNodesTriedForRoom)) {
    Proposal trial = proposal;
    if (clear_way(trial, unit, motive, node, among, depth) && (!best || trial.size() < best->size())) best = trial;
    if (best && best->size() <= proposal.size() + unit.size() + 1) break;
  }
  if (best) proposal = std::move(*best);
  return best.has_value();
}

}  // namespace

bool move_away(Proposal& proposal, const Cow<Consumer>& consumer, const Motive& motive, const NodeSet* among) {
  const MoveUnit unit = proposal.unit_of(consumer);
  if (proposal.try_cheapest(unit, motive, among)) return true;
  const MoveUnit whole_group = proposal.unit_of(consumer, true);
  return whole_group.size() > unit.size() && proposal.try_cheapest(whole_group, motive, among);
}

bool move_away_making_room(Proposal& proposal, const Cow<Consumer>& consumer, const Motive& motive) {
  return move_away(proposal, consumer, motive) ||
         make_room(proposal, proposal.unit_of(consumer), motive, proposal.context().open, kRoomDepth);
}

bool repack(Proposal& proposal, std::span<const Cow<Consumer>> consumers, const Motive& motive, const NodeSet& among,
            std::size_t most_work) {
  if (consumers.size() > proposal.moves_left()) return false;
  std::vector<Workload> workloads;
  for (const auto& consumer : consumers) workloads.push_back(proposal.moving(*consumer));
  std::vector<const Workload*> items;
  for (const Workload& workload : workloads) items.push_back(&workload);
  Fleet fleet = proposal.fleet();
  Trial(fleet, proposal.chain(), consumers).keep();
  const Draft empty(std::move(fleet), proposal.chain(), items, &among);
  const auto packed = pack(empty, most_work);
  if (!packed) return false;
  // The packing had them all lifted at once. One may have to wait for another to leave its rack.
  Proposal trial = proposal;
  for (std::size_t before = SIZE_MAX; std::exchange(before, trial.size()) != trial.size();) {
    for (std::size_t item = 0; item < consumers.size(); ++item) {
      if (!trial.has_moved(*consumers[item]))
        trial.try_move(trial.unit_of(consumers[item]), packed->node_of(item), motive);
    }
  }
  if (!std::ranges::all_of(consumers, [&](const auto& consumer) { return trial.has_moved(*consumer); })) return false;
  proposal = std::move(trial);
  return true;
}

std::string why_stranded(const Proposal& proposal, const Cow<Consumer>& consumer, Need need) {
  if (const auto why = proposal.why_fixed(*consumer, need); !why.empty()) return std::string(why);
  const MoveUnit unit = proposal.unit_of(consumer);
  for (const auto& member : unit) {
    if (const auto why = proposal.why_fixed(*member, need); !why.empty())
      return fmt::format("its affinity group holds {}, and {}", quote(member->display_name()), why);
  }
  if (Proposal unbounded = proposal; proposal.moves_left() < proposal.unit_of(consumer, true).size()) {
    unbounded.set_budget(SIZE_MAX);
    if (move_away(unbounded, consumer, {"", need})) return "max_moves is used up";
  }
  NodeSet others = proposal.context().open;
  others.erase(home_of(proposal.fleet(), *consumer));
  Fleet fleet = proposal.fleet();
  const Workload whole = as_one_workload(proposal, unit);
  const Trial trial(fleet, proposal.chain(), unit);
  Evaluation evaluation = trial.weigh(whole);
  const auto miss = evaluation.nearest_miss(&others);
  if (!miss) return "no other node is open";
  if (evaluation.admits(miss->id))
    return proposal.losses_of(*consumer).passes_memory(miss->id) ? "the nodes that admit it lack the free memory"
                                                                 : "time_limit is used up";
  return fmt::format("no other node admits it{}: the nearest, {}, {}",
                     unit.size() > 1 ? " with its affinity group" : "", quote(fleet.node(miss->id).root().name),
                     miss->reason);
}

}  // namespace berth
