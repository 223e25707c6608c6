#include "core/group_layout.h"

namespace berth {

Domain domain_of(const Fleet& fleet, const Group& group, NodeId node) {
  if (group.scope.empty()) return {0, node};
  const Provider& root = fleet.node(node).root();
  const std::uint32_t value = (group.scope.text() == "zone" ? root.zone : root.label(group.scope)).id();
  return {value, value != 0 ? 0 : node};
}

GroupLayout::GroupLayout(const Fleet& fleet, const Group& group) : scope_(group.scope) {
  if (const GroupCounts* counts = fleet.group_counts(group.name)) counts_ = *counts;
  if (scope_.empty()) return;
  const NodePage* page = nullptr;
  const Column<std::uint32_t>* values = nullptr;
  counts_.by_node.for_each([&](NodeId node, std::int64_t members) {
    if (page != &fleet.page_of(node)) values = domains(*(page = &fleet.page_of(node)));
    if (const std::uint32_t domain = (*values)[node % kPageRows]) by_domain_[domain] += static_cast<float>(members);
  });
}

const Column<std::uint32_t>* GroupLayout::domains(const NodePage& page) const {
  if (scope_.empty()) return nullptr;
  return scope_.text() == "zone" ? &page.zones() : &page.label(scope_);
}

void GroupLayout::count_members(const NodePage& page, Column<float>& counts) const {
  counts_.by_node.scan_from(page.first_id(), [&](NodeId node, std::int64_t members) {
    if (node - page.first_id() < kPageRows) counts[node % kPageRows] = static_cast<float>(members);
    return node - page.first_id() < kPageRows;
  });
  if (by_domain_.empty()) return;
  const auto& values = *domains(page);
  for (std::size_t row = 0; row < kPageRows; ++row) {
    if (const auto found = by_domain_.find(values[row]); found != by_domain_.end()) counts[row] = found->second;
  }
}

float GroupLayout::members_with(const Fleet& fleet, NodeId node) const {
  Column<float> counts{};
  count_members(fleet.page_of(node), counts);
  return counts[node % kPageRows];
}

}  // namespace berth
