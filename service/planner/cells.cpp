#include "service/planner/cells.h"

#include <bit>

#include "service/scheduler/draft.h"

namespace berth {
namespace {

using Sizes = Cells::Sizes;

// More room than this is as good as any.
constexpr int kMostRoomCounted = 1000;

bool fits_in(const Sizes& part, const Sizes& free) {
  int lacking = 0;
  for (std::size_t at = 0; at < part.size(); ++at) lacking |= static_cast<int>(part[at] > std::max(free[at], 0));
  return lacking == 0;
}

void add_sizes(Sizes& sum, const Sizes& part, int factor) {
  for (std::size_t at = 0; at < part.size(); ++at) sum[at] += factor * part[at];
}

int copies_in(const Sizes& part, const Sizes& free) {
  if (!fits_in(part, free)) return 0;
  int copies = kMostRoomCounted;
  for (std::size_t at = 0; at < part.size(); ++at) {
    if (part[at] > 0) copies = std::min(copies, free[at] / part[at]);
  }
  return copies;
}

bool is_taken(std::span<const Sizes> parts, std::size_t part, const Cells::Spots& spots, std::size_t cell) {
  for (std::size_t earlier = 0; earlier < part; ++earlier) {
    for (std::size_t at = 0; spots[earlier] == cell && at < Cells::kMostClasses; ++at) {
      if (parts[earlier][at] > 0 && parts[part][at] > 0) return true;
    }
  }
  return false;
}

// Gives each part from `first` on the cell with the greatest `merit` that has room for it.
bool choose_spots(std::span<const Sizes> parts, std::size_t first, std::span<const Sizes> free, Cells::Spots& spots,
                  const auto& merit) {
  for (std::size_t part = first; part < parts.size(); ++part) {
    float best = -INFINITY;
    for (std::size_t cell = 0; cell < free.size(); ++cell) {
      if (!fits_in(parts[part], free[cell]) || is_taken(parts, part, spots, cell)) continue;
      if (const float value = merit(parts[part], free[cell]); value > best)
        std::tie(best, spots[part]) = std::pair(value, static_cast<std::uint16_t>(cell));
    }
    if (std::isinf(best)) return false;
  }
  return true;
}

}  // namespace

Cells::Cells(const Proposal& proposal, Need need)
    : start_(proposal),
      node_rules_(proposal.chain().reading_at_most(Reads::kNode)),
      need_(need),
      classes_{kVcpu, kMemoryMb},
      nodes_(proposal.fleet().pages().size() * kPageRows),
      free_(nodes_.size()) {
  std::array<std::pair<double, double>, kMostClasses> totals{};
  fleet().for_each_node([&](const Node& node) {
    if (node.root().has_trait(kSharingTrait)) return;
    for (const auto& provider : node.providers) {
      for (const Inventory& each : provider->inventories) {
        if (place_of(each.resource) == classes_.size() && classes_.size() < kMostClasses)
          classes_.push_back(each.resource);
        if (const std::size_t at = place_of(each.resource); at < kMostClasses)
          totals[at] = {totals[at].first + static_cast<double>(std::min(each.capacity(), kMaxAmount)),
                        totals[at].second + 1};
      }
    }
  });
  for (std::size_t at = 0; at < kMostClasses; ++at)
    weights_[at] = totals[at].first > 0 ? static_cast<float>(totals[at].second / totals[at].first) : 0;
  fleet().for_each_node([&](const Node& node) {
    read_node(node.id);
    if (node.is_open() && !node.root().has_trait(kSharingTrait)) open_.push_back(node.id);
  });
}

std::size_t Cells::place_of(const Symbol& resource) const {
  return std::ranges::find(classes_, resource) - classes_.begin();
}

float Cells::size_of(const Sizes& sizes) const {
  float size = 0;
  for (std::size_t at = 0; at < kMostClasses; ++at) size += weights_[at] * static_cast<float>(sizes[at]);
  return size;
}

void Cells::count_free(NodeId node) {
  free_[node] = 0;
  for (Sizes free : nodes_[node].free) {
    for (std::int32_t& amount : free) amount = std::max(amount, 0);
    free_[node] += size_of(free);
  }
}

void Cells::read_node(NodeId id) {
  const Node& node = fleet().node(id);
  NodeCells& cells = nodes_[id] = {.count = node.workload_count()};
  for (const auto& provider : node.providers) {
    if (provider->inventories.empty()) continue;
    cells.providers.push_back(provider);
    Sizes& free = cells.free.emplace_back();
    for (const Inventory& each : provider->inventories) {
      const std::size_t at = place_of(each.resource);
      if (at >= classes_.size()) continue;
      free[at] = static_cast<std::int32_t>(std::clamp(each.free(), -kMaxAmount / 2, kMaxAmount / 2));
      cells.capacity += weights_[at] * static_cast<float>(free[at] + each.used);
    }
  }
  count_free(id);
}

void Cells::refresh(const Proposal& proposal, std::span<const NodeId> nodes) {
  start_ = proposal;
  for (const NodeId node : nodes) read_node(node);
}

Cells::ItemId Cells::add_item(const Cow<Consumer>& consumer, NodeId node) {
  Item item{consumer,
            0,
            node,
            {},
            start_.why_fixed(*consumer, need_).empty(),
            static_cast<float>(start_.price_of(*consumer))};
  std::vector<Sizes> parts;
  for (std::size_t cell = 0; cell < nodes_[node].providers.size(); ++cell) {
    Sizes part{};
    for (const auto& [provider, resource, amount] : consumer->allocations) {
      if (provider == nodes_[node].providers[cell]->uuid && place_of(resource) < classes_.size())
        part[place_of(resource)] = static_cast<std::int32_t>(amount);
    }
    if (part == Sizes{}) continue;
    item.may_move &= parts.size() < kMostParts;
    if (parts.size() == kMostParts) break;
    item.spots[parts.size()] = static_cast<std::uint16_t>(cell);
    parts.push_back(part);
  }
  item.may_move &= !parts.empty();
  Workload workload = start_.moving(*consumer);
  auto& alike = kinds_by_shape_[{parts, workload.project.id()}];
  const auto found =
      std::ranges::find_if(alike, [&](std::size_t each) { return are_alike(kinds_[each].example, workload); });
  item.kind = found != alike.end() ? *found : alike.emplace_back(kinds_.size());
  if (item.kind == kinds_.size()) {
    Kind& kind = kinds_.emplace_back(Kind{std::move(workload), parts});
    for (const Sizes& part : parts) kind.size += size_of(part);
  }
  items_.push_back(std::move(item));
  return static_cast<ItemId>(items_.size() - 1);
}

std::optional<std::size_t> Cells::add_wanted(const Workload& workload) {
  std::vector<std::vector<Amount>> amounts{ungrouped_resources(workload)};
  for (const RequestGroup& group : workload.constraints.tree.groups) amounts.push_back(group.resources);
  // On a tree, what no group binds together may come from a provider each.
  const auto has_all = [&](const NodeCells& node) {
    return std::ranges::any_of(node.providers, [&](const auto& provider) {
      return std::ranges::all_of(amounts[0], [&](const Amount& each) {
        return provider->inventory(each.resource) != nullptr || fleet().is_shared(each.resource);
      });
    });
  };
  if (std::ranges::none_of(nodes_, has_all)) {
    for (const Amount& each : std::exchange(amounts[0], {})) amounts.push_back({each});
  }
  Kind wanted{workload};
  for (const auto& group : amounts) {
    Sizes part{};
    for (const auto& [resource, amount] : group) {
      if (fleet().is_shared(resource)) continue;
      if (place_of(resource) >= classes_.size()) return std::nullopt;
      part[place_of(resource)] = static_cast<std::int32_t>(amount);
    }
    if (part != Sizes{}) wanted.size += size_of(wanted.parts.emplace_back(part));
  }
  if (wanted.parts.empty() || wanted.parts.size() > kMostParts) return std::nullopt;
  kinds_.push_back(std::move(wanted));
  return kinds_.size() - 1;
}

void Cells::insert(ItemId item) {
  const auto order = [this](ItemId each) {
    return std::tuple(-kinds_[items_[each].kind].size, items_[each].kind, items_[each].spots, items_[each].price, each);
  };
  std::vector<ItemId>& items = nodes_[items_[item].node].items.value();
  items.insert(std::ranges::lower_bound(items, order(item), {}, order), item);
}

const std::vector<Cells::ItemId>& Cells::items_on(NodeId node) {
  auto& items = nodes_[node].items;
  if (items) return *items;
  items.emplace();
  for (const auto& resident : start_.residents(node)) insert(add_item(resident, node));
  return items.value();
}

bool Cells::allows(std::size_t kind, NodeId node) {
  Kind& asked = kinds_[kind];
  if (!asked.allowed) {
    NodeSet open;
    for (const NodeId each : open_) open.insert(each);
    asked.allowed = Evaluation(fleet(), node_rules_, asked.example, false).passing(open);
  }
  return asked.allowed->contains(node);
}

void Cells::bar(std::size_t kind, NodeId node) {
  if (allows(kind, node)) kinds_[kind].allowed.value().erase(node);
}

bool Cells::holds_its_group(std::size_t kind, NodeId node) {
  const auto& group = kinds_[kind].example.constraints.group;
  if (!group || group->attracts()) return false;
  return std::ranges::count_if(items_on(node), [&](ItemId each) {
           const auto& other = items_[each].consumer->constraints().group;
           return other && other->name == group->name;
         }) >= group->max_per_domain;
}

int Cells::room(std::size_t kind, NodeId node) const {
  const std::vector<Sizes>& parts = kinds_[kind].parts;
  int count = 0;
  if (parts.size() == 1) {
    for (const Sizes& free : nodes_[node].free) count += copies_in(parts[0], free);
    return count;
  }
  thread_local std::vector<Sizes> free;
  free = nodes_[node].free;
  const auto roomiest = [](const Sizes& part, const Sizes& cell) { return static_cast<float>(copies_in(part, cell)); };
  for (Spots spots{}; count < kMostRoomCounted && choose_spots(parts, 0, free, spots, roomiest); ++count) {
    for (std::size_t part = 0; part < parts.size(); ++part) add_sizes(free[spots[part]], parts[part], -1);
  }
  return count;
}

std::optional<Cells::Fit> Cells::fit(std::size_t kind, NodeId node, std::optional<std::size_t> spared) {
  const std::vector<Sizes>& parts = kinds_[kind].parts;
  std::vector<Sizes>& free = nodes_[node].free;
  std::optional<Fit> best;
  for (std::size_t cell = 0; cell < free.size(); ++cell) {
    if (!fits_in(parts[0], free[cell])) continue;
    Fit found{{static_cast<std::uint16_t>(cell)}};
    if (!choose_spots(parts, 1, free, found.spots,
                      [this](const Sizes& /*part*/, const Sizes& left) { return -size_of(left); }))
      continue;
    if (!allows(kind, node)) return std::nullopt;
    const bool spares = spared && allows(*spared, node);
    found.room_lost = spares ? room(*spared, node) : 0;
    for (std::size_t part = 0; part < parts.size(); ++part) add_sizes(free[found.spots[part]], parts[part], -1);
    for (std::size_t part = 0; part < parts.size(); ++part) {
      Sizes left = free[found.spots[part]];
      if (spares) add_sizes(left, kinds_[*spared].parts[0], -copies_in(kinds_[*spared].parts[0], left));
      found.slack += size_of(left);
    }
    if (spares && found.room_lost > 0) found.room_lost -= room(*spared, node);
    for (std::size_t part = 0; part < parts.size(); ++part) add_sizes(free[found.spots[part]], parts[part], 1);
    if (!best || std::pair(found.room_lost, found.slack) < std::pair(best->room_lost, best->slack)) best = found;
  }
  return best && !holds_its_group(kind, node) ? best : std::nullopt;
}

void Cells::lend(ItemId item, int sign) {
  const Item& lent = items_[item];
  const std::vector<Sizes>& parts = kinds_[lent.kind].parts;
  for (std::size_t part = 0; part < parts.size(); ++part)
    add_sizes(nodes_[lent.node].free[lent.spots[part]], parts[part], sign);
}

void Cells::move(ItemId item, NodeId to, const Spots& spots) {
  Item& moved = items_[item];
  hops_.push_back({item, moved.node, moved.spots, to, spots});
  relocate(item, to, spots, 1);
}

void Cells::undo_to(std::size_t hops) {
  for (; hops_.size() > hops; hops_.pop_back())
    relocate(hops_.back().item, hops_.back().from, hops_.back().from_spots, -1);
}

void Cells::relocate(ItemId item, NodeId to, const Spots& spots, int touches) {
  Item& moved = items_[item];
  items_on(to);
  const auto mark = [item](const Spots& where) {
    return (std::bit_cast<std::uint64_t>(where) + 1) * 0x9E3779B97F4A7C15U *
           std::rotl((item + 1) * 0xC2B2AE3D27D4EB4FU, 31);
  };
  nodes_[moved.node].state ^= mark(moved.spots);
  nodes_[to].state ^= mark(spots);
  lend(item, 1);
  std::erase(nodes_[moved.node].items.value(), item);
  --nodes_[moved.node].count;
  count_free(moved.node);
  nodes_[moved.node].touches += touches;
  std::tie(moved.node, moved.spots, moved.may_move) = std::tuple(to, spots, touches < 0);
  lend(item, -1);
  insert(item);
  ++nodes_[to].count;
  count_free(to);
  nodes_[to].touches += touches;
}

bool Cells::replay(Proposal& proposal, const Hop& hop, const Motive& motive) const {
  const Item& item = items_[hop.item];
  AmountsByProvider planned;
  for (const auto& [provider, resource, amount] : kinds_[item.kind].example.kept.value().pooled)
    planned[fleet().provider(provider)->name].push_back({resource, amount});
  for (std::size_t part = 0; const Sizes& sizes : kinds_[item.kind].parts) {
    auto& amounts = planned[nodes_[hop.to].providers[hop.spots[part++]]->name];
    for (std::size_t at = 0; at < classes_.size(); ++at) {
      if (sizes[at] > 0) amounts.push_back({classes_[at], sizes[at]});
    }
  }
  return proposal.try_move(proposal.unit_of(item.consumer), hop.to, motive, planned);
}

}  // namespace berth
