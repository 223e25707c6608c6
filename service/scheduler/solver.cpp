#include "service/scheduler/solver.h"

#include <numeric>

#include "base/error.h"
#include "models/ts_dtw/record.h"

namespace berth {

TreeSolver::TreeSolver(const Fleet& fleet, const TreeRequest& request, std::size_t work_limit)
    : fleet_(&fleet), request_(&request), work_left_(work_limit) {
  for (const auto& group : request.groups) {
    for (const auto& amount : group.resources) {
      if (std::ranges::find(resources_, amount.resource) == resources_.end()) resources_.push_back(amount.resource);
      if (group.suffix.empty()) needs_.push_back({&group, {&amount, 1}});
    }
    if (group.suffix.empty()) spread_group_ = &group;
    if (!group.suffix.empty()) needs_.push_back({&group, group.resources});
  }
  for (const Symbol& resource : resources_) {
    Amount total{resource};
    int askers = 0;
    for (const auto& group : request.groups) {
      for (const auto& amount : group.resources) {
        if (amount.resource != resource) continue;
        total.amount += amount.amount;
        ++askers;
      }
    }
    if (askers > 1) repeated_totals_.push_back(total);
  }
  for (const auto& suffixes : request.same_subtree) {
    auto& subtree = subtrees_.emplace_back();
    for (std::size_t need = 0; need < needs_.size(); ++need) {
      if (std::ranges::count(suffixes, needs_[need].group->suffix) > 0) subtree.push_back(need);
    }
  }
  fleet.sharing_providers().for_each([&](const Uuid& uuid, std::monostate) {
    const Node* tree = fleet.tree_of(uuid);
    const Provider* provider = tree->provider(uuid);
    for (const auto& aggregate : provider->aggregates) sharers_.emplace_back(aggregate, Pick{provider, tree});
  });
  std::ranges::sort(sharers_, {},
                    [](const auto& entry) { return std::pair(entry.first, entry.second.provider->uuid); });
  options_.resize(needs_.size());
  order_.resize(needs_.size());
  picks_.resize(needs_.size());
}

void TreeSolver::spend(std::size_t steps) {
  if (steps > work_left_) {
    throw Error(Fault::kInvalid,
                "The request takes more than the work limit to answer. Ask for fewer groups, or set a limit.",
                "berth.work_limit");
  }
  work_left_ -= steps;
}

void TreeSolver::gather_members(const Node& anchor) {
  members_.clear();
  for (const auto& provider : anchor.providers) members_.push_back({{provider.get(), &anchor}});
  if (!subtrees_.empty()) {
    for (Index child = 1; child < members_.size(); ++child) {
      Index parent = 0;
      while (members_[parent].pick.provider->uuid != members_[child].pick.provider->parent) ++parent;
      members_[child].parent = parent;
      members_[parent].has_children = true;
    }
  }
  if (sharers_.empty()) return;
  for (const auto& provider : anchor.providers) {
    for (const auto& aggregate : provider->aggregates) {
      for (const auto& [shared, pick] :
           std::ranges::equal_range(sharers_, aggregate, {}, &std::pair<Uuid, Pick>::first)) {
        const auto same = [&pick = pick](const Member& member) { return member.pick.provider == pick.provider; };
        if (std::ranges::none_of(members_, same)) members_.push_back({pick});
      }
    }
  }
}

bool TreeSolver::can_serve(const Member& member, const Need& need, const Node& anchor) const {
  const Provider& provider = *member.pick.provider;
  const RequestGroup& group = *need.group;
  for (const auto& [resource, amount] : need.amounts) {
    const Inventory* inventory = provider.inventory(resource);
    if (inventory == nullptr || !inventory->fits(amount)) return false;
    if (member.pick.tree != &anchor && std::ranges::count(local_, resource) > 0) return false;
    if (vm_ != nullptr && &provider != vm_ && (vm_->inventory(resource) != nullptr || is_vm(provider))) return false;
  }
  // As in Placement, in_tree binds only a group that has resources, though its provider must exist.
  const Node* within = group.in_tree ? fleet_->tree_of(*group.in_tree) : member.pick.tree;
  if (within == nullptr || (within != member.pick.tree && !need.amounts.empty())) return false;
  if (group.traits.forbids(provider.traits) || group.aggregates.forbids(provider.aggregates)) return false;
  if (!group.suffix.empty()) {
    // As in Placement, a group that asks for nothing at all matches nothing.
    const bool asks = !need.amounts.empty() || !group.traits.any_of.empty() || !group.aggregates.any_of.empty();
    return asks && group.traits.has_required(provider.traits) && group.aggregates.has_required(provider.aggregates);
  }
  // For the group without a suffix, a root's aggregates cover its whole tree.
  const bool is_local = member.pick.tree == &anchor;
  if (group.aggregates.forbids(anchor.root().aggregates) || (group.in_tree && !is_local)) return false;
  return group.aggregates.has_required(provider.aggregates) ||
         (is_local && group.aggregates.has_required(anchor.root().aggregates));
}

bool TreeSolver::list_options(const Node& anchor) {
  for (std::size_t need = 0; need < needs_.size(); ++need) {
    options_[need].clear();
    for (Index member = 0; member < members_.size(); ++member) {
      if (can_serve(members_[member], needs_[need], anchor)) options_[need].push_back(member);
    }
    if (options_[need].empty()) return false;
  }
  stocks_.assign(members_.size() * resources_.size(), {});
  for (Index member = 0; member < members_.size(); ++member) {
    for (const auto& resource : resources_) {
      const Inventory* inventory = members_[member].pick.provider->inventory(resource);
      if (inventory != nullptr) stock(member, resource).room = std::min(inventory->free(), inventory->max_unit);
    }
  }
  return true;
}

TreeSolver::Stock& TreeSolver::stock(Index member, const Symbol& resource) {
  return stocks_[(member * resources_.size()) + (std::ranges::find(resources_, resource) - resources_.begin())];
}

// The pigeonhole principle, for each need's options and all the needs that are confined to them.
bool TreeSolver::has_enough_places() {
  constexpr std::size_t kWorthChecking = 5;
  if (needs_.size() < kWorthChecking) return true;
  for (std::size_t need = 0; need < needs_.size(); ++need) {
    const auto& places = options_[need];
    if (need > 0 && places == options_[need - 1] && std::ranges::equal(needs_[need].amounts, needs_[need - 1].amounts))
      continue;
    spend(needs_.size());
    std::vector<const Need*> confined;
    for (std::size_t other = 0; other < needs_.size(); ++other) {
      if (std::ranges::includes(places, options_[other])) confined.push_back(&needs_[other]);
    }
    const auto suffixed =
        std::ranges::count_if(confined, [](const Need* each) { return !each->group->suffix.empty(); });
    if (request_->isolate && std::cmp_greater(suffixed, places.size())) return false;
    for (const auto& [resource, amount] : needs_[need].amounts) {
      std::int64_t room = 0;
      std::int64_t portions = 0;
      for (const Index member : places) {
        room += stock(member, resource).room;
        portions += stock(member, resource).room / amount;
      }
      for (const Need* each : confined) {
        const auto wanted = std::ranges::find(each->amounts, resource, &Amount::resource);
        if (wanted == each->amounts.end()) continue;
        room -= wanted->amount;
        portions -= wanted->amount / amount;
      }
      if (room < 0 || portions < 0) return false;
    }
  }
  return true;
}

// Returns whether the member is still within its bounds.
bool TreeSolver::take(std::size_t need, Index member, int sign) {
  chosen_[need] = sign > 0 ? member : kNone;
  if (!needs_[need].group->suffix.empty()) members_[member].suffixed_groups += sign;
  bool within = !request_->isolate || members_[member].suffixed_groups <= 1;
  for (const auto& [resource, amount] : needs_[need].amounts) {
    Stock& held = stock(member, resource);
    held.taken += sign * amount;
    within = within && held.taken <= held.room;
  }
  return within;
}

// Whether one of the needs has, or could still get, a provider at or above all that the others have.
bool TreeSolver::could_share_subtree(const std::vector<std::size_t>& needs) {
  const auto tops_all = [&](Index top) {
    spend(needs.size());
    return std::ranges::all_of(needs, [&](std::size_t need) {
      Index above = chosen_[need] == kNone ? top : chosen_[need];
      while (above != top && above != kNone) above = members_[above].parent;
      return above == top;
    });
  };
  return std::ranges::any_of(needs, [&](std::size_t need) {
    return chosen_[need] != kNone ? tops_all(chosen_[need]) : std::ranges::any_of(options_[need], tops_all);
  });
}

// The providers of the group without a suffix must have its traits between them.
bool TreeSolver::has_spread_traits() const {
  return spread_group_ == nullptr || std::ranges::all_of(spread_group_->traits.any_of, [&](const auto& choices) {
           for (std::size_t need = 0; need < needs_.size(); ++need) {
             if (needs_[need].group != spread_group_) continue;
             if (chosen_[need] == kNone || overlap(choices, members_[chosen_[need]].pick.provider->traits)) return true;
           }
           return false;
         });
}

// If so, a search that fails with one fails with the other.
bool TreeSolver::are_interchangeable(Index a, Index b) {
  spend(needs_.size());
  const Member& first = members_[a];
  const Member& second = members_[b];
  if (first.parent != second.parent || first.has_children || second.has_children) return false;
  if (request_->isolate && first.suffixed_groups != second.suffixed_groups) return false;
  for (const auto& resource : resources_) {
    if (stock(a, resource).room - stock(a, resource).taken != stock(b, resource).room - stock(b, resource).taken)
      return false;
  }
  for (std::size_t need = 0; need < needs_.size(); ++need) {
    if (chosen_[need] != kNone) {
      if (!subtrees_.empty() && (chosen_[need] == a || chosen_[need] == b)) return false;
    } else if (std::ranges::binary_search(options_[need], a) != std::ranges::binary_search(options_[need], b)) {
      return false;
    }
  }
  return spread_group_ == nullptr || std::ranges::all_of(spread_group_->traits.any_of, [&](const auto& choices) {
           return overlap(choices, first.pick.provider->traits) == overlap(choices, second.pick.provider->traits);
         });
}

TreeSolver::Found TreeSolver::search(std::size_t depth, const Visit& visit) {
  if (depth == order_.size()) return visit(picks_) ? Found::kSome : Found::kEnough;
  const std::size_t need = order_[depth];
  const auto in_subtree = [&](const auto& subtree) {
    return std::ranges::count(subtree, need) == 0 || could_share_subtree(subtree);
  };
  Found found = Found::kNothing;
  std::vector<Index> dead_ends;
  for (const Index member : options_[need]) {
    spend(1);
    if (std::ranges::any_of(dead_ends, [&](Index tried) { return are_interchangeable(member, tried); })) continue;
    const bool viable = take(need, member, 1) && std::ranges::all_of(subtrees_, in_subtree) &&
                        (needs_[need].group != spread_group_ || has_spread_traits());
    picks_[need] = members_[member].pick;
    const Found below = viable ? search(depth + 1, visit) : Found::kNothing;
    take(need, member, -1);
    if (below == Found::kEnough) return below;
    if (below == Found::kSome) found = below;
    if (viable && below == Found::kNothing) dead_ends.push_back(member);
  }
  return found;
}

// Most hosts are one provider, which leaves nothing to search.
bool TreeSolver::serves_all_alone(const Node& anchor) {
  const Member& only = members_.front();
  if (request_->isolate && request_->groups.size() > (spread_group_ != nullptr ? 2U : 1U)) return false;
  if (!std::ranges::all_of(needs_, [&](const Need& need) { return can_serve(only, need, anchor); })) return false;
  for (const auto& [resource, amount] : repeated_totals_) {
    const Inventory& inventory = *only.pick.provider->inventory(resource);
    if (amount > std::min(inventory.free(), inventory.max_unit)) return false;
  }
  chosen_.assign(needs_.size(), 0);
  std::ranges::fill(picks_, only.pick);
  return has_spread_traits();
}

bool TreeSolver::solve(const Node& anchor, const Visit& visit) {
  gather_members(anchor);
  // A first look at a tree is free, so that a large fleet does not use up the limit by its size alone.
  work_left_ += 4 * needs_.size();
  if (members_.size() == 1) return !serves_all_alone(anchor) || visit(picks_);
  if (!list_options(anchor) || !has_enough_places()) return true;
  std::iota(order_.begin(), order_.end(), 0);
  std::ranges::sort(order_, {}, [this](std::size_t need) { return std::pair(options_[need].size(), need); });
  chosen_.assign(needs_.size(), kNone);
  return search(0, visit) != Found::kEnough;
}

void add_allocations(std::span<const TreeSolver::Need> needs, std::span<const TreeSolver::Pick> picks,
                     std::vector<Allocation>& allocations) {
  for (std::size_t need = 0; need < needs.size(); ++need) {
    const Uuid& provider = picks[need].provider->uuid;
    for (const auto& wanted : needs[need].amounts) {
      const auto same = [&](const Allocation& other) {
        return other.provider == provider && other.resource == wanted.resource;
      };
      const auto found = std::ranges::find_if(allocations, same);
      (found != allocations.end() ? *found : allocations.emplace_back(Allocation{provider, wanted.resource})).amount +=
          wanted.amount;
    }
  }
}

}  // namespace berth
