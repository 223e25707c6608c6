#include "service/planner/drain.h"

#include <deque>

#include "service/planner/room.h"

namespace berth {
namespace {

using Leavers = std::vector<Cow<Consumer>>;

constexpr Motive kDrainMotive{"drain", Need::kDrain};
constexpr std::size_t kDrainPackingWork = 100'000;
// Up to these sizes, every way to rearrange the other workloads is tried.
constexpr std::size_t kMostBystanders = 16;
constexpr std::size_t kMostRearrangements = 4096;
constexpr std::size_t kWorkPerRearrangement = 4000;

// The largest first, while there is still room for them. Size is the share that one has of what they all hold.
Leavers largest_first(const Proposal& proposal, std::span<const NodeId> nodes) {
  Leavers leavers;
  for (const NodeId node : nodes) std::ranges::copy(proposal.residents(node), std::back_inserter(leavers));
  std::erase_if(leavers, [&](const auto& leaver) {
    return std::ranges::any_of(proposal.unit_of(leaver),
                               [&](const auto& member) { return !proposal.why_fixed(*member, Need::kDrain).empty(); });
  });
  std::map<Symbol, double> totals;
  for (const auto& leaver : leavers) {
    for (const Allocation& held : leaver->allocations) totals[held.resource] += static_cast<double>(held.amount);
  }
  std::ranges::stable_sort(leavers, std::greater(), [&](const auto& leaver) {
    double size = 0;
    for (const Allocation& held : leaver->allocations) size += static_cast<double>(held.amount) / totals[held.resource];
    return size;
  });
  return leavers;
}

Leavers still_there(const Proposal& proposal, Leavers leavers) {
  std::erase_if(leavers, [&](const auto& leaver) { return proposal.has_moved(*leaver); });
  return leavers;
}

Proposal in_turn(Proposal proposal, const Leavers& order, bool makes_room) {
  for (const auto& leaver : order) {
    if (proposal.has_moved(*leaver) || proposal.moves_left() == 0) continue;
    makes_room ? move_away_making_room(proposal, leaver, kDrainMotive) : move_away(proposal, leaver, kDrainMotive);
  }
  return proposal;
}

bool has_room_in_sum(const Proposal& proposal, const Leavers& leavers) {
  const Fleet& fleet = proposal.fleet();
  std::map<Symbol, double> lacking;
  for (const auto& leaver : leavers) {
    for (const Allocation& held : leaver->allocations) lacking[held.resource] += static_cast<double>(held.amount);
  }
  for (auto& [resource, amount] : lacking) {
    proposal.context().open.for_each([&, &resource = resource, &amount = amount](NodeId id) {
      const ResourceColumns& columns = fleet.page_of(id).resource(resource);
      amount -= std::max(columns.capacity[id % kPageRows] - columns.used[id % kPageRows], 0.0F) * (1 + 1e-6);
    });
  }
  return std::ranges::all_of(lacking,
                             [&](const auto& entry) { return entry.second <= 0 || fleet.is_shared(entry.first); });
}

// Breadth first, so the first way that it finds has the fewest steps that make room.
std::optional<Proposal> rearrange_and_pack(const Proposal& start, const Leavers& leavers) {
  const NodeSet& open = start.context().open;
  if (start.fleet().consumers().size() > leavers.size() + kMostBystanders) return std::nullopt;
  std::vector<NodeId> nodes;
  Leavers bystanders;
  open.for_each([&](NodeId node) {
    std::ranges::copy(start.residents(nodes.emplace_back(node)), std::back_inserter(bystanders));
  });
  std::set<std::vector<NodeId>> seen;
  const auto is_new = [&](const Fleet& fleet) {
    std::vector<NodeId> homes;
    for (const auto& each : bystanders) homes.push_back(home_of(fleet, *fleet.consumer(each->uuid)));
    return seen.insert(homes).second;
  };
  for (std::deque<Proposal> queue{start}; !queue.empty() && start.has_time(); queue.pop_front()) {
    Proposal& state = queue.front();
    if (repack(state, leavers, kDrainMotive, open, kWorkPerRearrangement)) return state;
    for (const auto& bystander : still_there(state, bystanders)) {
      for (const NodeId node : nodes) {
        if (seen.size() >= kMostRearrangements) break;
        Proposal next = state;
        if (next.try_move(next.unit_of(bystander), node, kRoomMotive) && is_new(next.fleet()))
          queue.push_back(std::move(next));
      }
    }
  }
  return std::nullopt;
}

}  // namespace

void drain(Proposal& proposal, std::span<const NodeId> nodes) {
  const Proposal start = proposal;
  const Leavers leavers = largest_first(start, nodes);
  const auto badness = [&](const Proposal& way) { return std::pair(still_there(way, leavers).size(), way.size()); };
  const auto consider = [&](Proposal way) {
    if (badness(way) < badness(proposal)) proposal = std::move(way);
  };
  const auto is_finished = [&] { return still_there(proposal, leavers).empty() || !start.has_time(); };

  const Proposal simple = proposal = in_turn(start, leavers, false);
  if (is_finished() || simple.moves_left() == 0) return;

  // One that has no way out even before the others have left must not spoil the packing of the rest.
  Leavers hopeful = leavers;
  Leavers stuck_first;
  for (const auto& stuck : still_there(simple, leavers)) {
    Proposal alone = start;
    move_away_making_room(alone, stuck, kDrainMotive)
        ? stuck_first.push_back(stuck)
        : void(std::erase_if(hopeful, [&](const auto& each) { return each->uuid == stuck->uuid; }));
  }
  if (Proposal packed = start;
      !stuck_first.empty() && repack(packed, hopeful, kDrainMotive, start.context().open, kDrainPackingWork)) {
    consider(packed);
  } else {
    consider(in_turn(simple, stuck_first, true));
    stuck_first.insert(stuck_first.end(), hopeful.begin(), hopeful.end());
    consider(in_turn(start, stuck_first, true));
    if (!is_finished()) consider(in_turn(start, {leavers.rbegin(), leavers.rend()}, false));
  }
  if (is_finished() || !has_room_in_sum(start, leavers)) return;
  if (auto found = rearrange_and_pack(start, leavers)) consider(std::move(*found));
}

std::size_t list_stranded(const Proposal& proposal, std::span<const NodeId> nodes, Plan& plan) {
  std::size_t count = 0;
  for (const NodeId node : nodes) {
    for (const auto& consumer : proposal.residents(node)) {
      plan.stranded.emplace_back(consumer->display_name(), why_stranded(proposal, consumer, Need::kDrain));
      ++count;
    }
  }
  return count;
}

}  // namespace berth
