#include "core/group_layout.h"

namespace berth {

Domain domain_of(const Fleet& fleet, const Group& group, NodeId node) {
  if (group.scope.empty()) return {0, node};
  const Provider& root = fleet.node(node).root();
  const std::uint32_t value = (group.scope.text() == "zone" ? root.zone : root.label(group.scope)).id();
  return {value, value != 0 ? 0 : node};
}

GroupLayout::GroupLayout(const Fleet& fleet, const Group& group) : scope_(group.scope) {
  for (const Consumer* member : fleet.group_members(group.name)) {
    for (const auto& home : fleet.residences(*member)) {
      const auto* values = domains(fleet.page_of(home.node));
      const std::uint32_t domain = values != nullptr ? (*values)[home.node % kPageRows] : 0;
      ++(domain != 0 ? by_domain_[domain] : by_node_[home.node]);
      ++member_count_;
    }
  }
}

const Column<std::uint32_t>* GroupLayout::domains(const NodePage& page) const {
  if (scope_.empty()) return nullptr;
  return scope_.text() == "zone" ? &page.zones() : &page.label(scope_);
}

void GroupLayout::count_members(const NodePage& page, Column<float>& counts) const {
  const auto end = by_node_.lower_bound(page.first_id() + kPageRows);
  for (auto at = by_node_.lower_bound(page.first_id()); at != end; ++at) counts[at->first % kPageRows] = at->second;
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
