#include "core/node_page.h"

namespace berth {
namespace {

template <typename Value>
const Value& value_for(const std::vector<std::pair<Symbol, Value>>& entries, const Symbol& key) {
  static const Value nothing{};
  const auto found = std::ranges::find(entries, key, &std::pair<Symbol, Value>::first);
  return found == entries.end() ? nothing : found->second;
}

template <typename Key, typename Value>
Value& entry_for(std::vector<std::pair<Key, Value>>& entries, const Key& key) {
  const auto found = std::ranges::find(entries, key, &std::pair<Key, Value>::first);
  return found == entries.end() ? entries.emplace_back(key, Value{}).second : found->second;
}

template <typename T>
bool has_value(const Column<T>& column) {
  return std::ranges::any_of(column, [](T value) { return value != 0; });
}

bool is_irregular(const Node& node) {
  return node.providers.size() > 1 || std::ranges::any_of(node.root().inventories, [](const Inventory& inventory) {
           return inventory.min_unit > 1 || inventory.step_size > 1;
         });
}

}  // namespace

const ResourceColumns& NodePage::resource(const Symbol& resource) const {
  static const ResourceColumns nothing;
  const auto found = std::ranges::find(resources_, resource, &ResourceColumns::resource);
  return found == resources_.end() ? nothing : *found;
}

const RowSet& NodePage::with_trait(const Symbol& trait) const { return value_for(facts_->traits, trait); }

const Column<std::uint32_t>& NodePage::label(const Symbol& key) const { return value_for(facts_->labels, key); }

void NodePage::refresh_facts(std::size_t row) {
  static const Provider nobody;
  const Node* current = node(row);
  const Provider& root = current != nullptr ? current->root() : nobody;
  Facts& facts = facts_.edit();
  const bool was_present = facts.present[row] != 0;
  facts.node_count -= facts.present[row];
  facts.present[row] = static_cast<std::int32_t>(current != nullptr);
  facts.node_count += facts.present[row];
  facts.irregular[row] = current != nullptr && is_irregular(*current);
  facts.closed[row] = current != nullptr && !current->is_open();
  facts.zones[row] = root.zone.id();
  facts.types[row] = root.type.id();
  if (std::ranges::find(facts.distinct_types, root.type) == facts.distinct_types.end()) {
    facts.distinct_types.push_back(root.type);
  }
  for (auto& [trait, rows] : facts.traits) rows.reset(row);
  for (const auto& trait : root.traits) entry_for(facts.traits, trait).set(row);
  for (auto& [aggregate, rows] : facts.aggregates) rows.reset(row);
  for (const auto& aggregate : root.aggregates) entry_for(facts.aggregates, aggregate).set(row);
  for (auto& [key, values] : facts.labels) values[row] = 0;
  for (const auto& [key, value] : root.labels) entry_for(facts.labels, key)[row] = value.id();
  refresh_hardware(row);
  refresh_use(row);
  if (!was_present) return;

  // What the row had may have been the last of its kind in the page.
  std::erase_if(facts.traits, [](const auto& entry) { return entry.second.none(); });
  std::erase_if(facts.aggregates, [](const auto& entry) { return entry.second.none(); });
  std::erase_if(facts.labels, [](const auto& entry) { return !has_value(entry.second); });
  std::erase_if(facts.distinct_types,
                [&](const Symbol& type) { return std::ranges::find(facts.types, type.id()) == facts.types.end(); });
  std::erase_if(resources_,
                [](const auto& columns) { return !has_value(columns.capacity) && !has_value(columns.used); });
}

void NodePage::refresh_hardware(std::size_t row) {
  static const Node nobody;
  const Node& current = node(row) != nullptr ? *node(row) : nobody;
  Facts& facts = facts_.edit();
  facts.cores[row] = shared_cores(current);
  facts.least_cores = INFINITY;
  for (const float cores : facts.cores)
    facts.least_cores = cores > 0 && cores < facts.least_cores ? cores : facts.least_cores;
  for (auto& [device, rows] : facts.devices) rows.reset(row);
  for (const auto& provider : current.providers) {
    for (const auto& inventory : provider->inventories) {
      if (is_device_class(inventory.resource)) entry_for(facts.devices, inventory.resource).set(row);
    }
  }
  std::erase_if(facts.devices, [](const auto& entry) { return entry.second.none(); });
}

void NodePage::refresh_use(std::size_t row) {
  static const Node nobody;
  const Node& current = node(row) != nullptr ? *node(row) : nobody;
  for (auto& columns : resources_) {
    columns.room[row] = 0;
    columns.page_used -= std::exchange(columns.used[row], 0);
    columns.page_capacity -= std::exchange(columns.capacity[row], 0);
  }
  for (const auto& provider : current.providers) {
    for (const auto& inventory : provider->inventories) {
      const auto found = std::ranges::find(resources_, inventory.resource, &ResourceColumns::resource);
      auto& columns = found != resources_.end() ? *found : resources_.emplace_back(ResourceColumns{inventory.resource});
      const auto room = std::clamp<std::int64_t>(inventory.free(), 0, inventory.max_unit);
      columns.room[row] = static_cast<std::int32_t>(std::min(columns.room[row] + room, kMaxAmount));
      columns.used[row] += static_cast<float>(inventory.used);
      columns.capacity[row] += static_cast<float>(inventory.capacity());
    }
  }
  for (auto& columns : resources_) {
    columns.page_used += columns.used[row];
    columns.page_capacity += columns.capacity[row];
    columns.per_capacity[row] = columns.capacity[row] > 0 ? 1 / columns.capacity[row] : 0;
    columns.least_room = least_of(present(), columns.room);
    columns.least_room_in[row / kBlockRows] = least_in_block(columns.room, row / kBlockRows);
    columns.least_used_in[row / kBlockRows] = least_in_block(columns.used, row / kBlockRows);
    columns.least_per_capacity = least_of(present(), columns.per_capacity);
  }
  resident_counts_[row] = static_cast<float>(current.resident_count());
  residents_.set_row(row, current.cohorts);
  guarded_[row] = std::ranges::any_of(current.cohorts, [](const Cohort& cohort) { return cohort.limits != Limits(); });
}

}  // namespace berth
