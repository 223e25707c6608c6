#include "models/nova/tenant_hosts.h"

#include "base/text.h"

namespace berth {

TenantHosts::TenantHosts(const Fleet& fleet, const Symbol& project) {
  const auto is_project = [&](std::string_view entry) { return !project.empty() && trim(entry) == project.text(); };
  fleet.aggregates().for_each([&](const Uuid& uuid, const Cow<Aggregate>& aggregate) {
    for (const auto& [key, projects] : aggregate->metadata) {
      // A value holds 255 characters, so a long list goes on under keys with a suffix.
      if (key.text().starts_with("filter_tenant_id"))
        lists_project_[uuid] |= std::ranges::any_of(split(projects.text(), ','), is_project);
    }
  });
}

TenantHosts::Rows TenantHosts::in(const NodePage& page) const {
  Rows rows;
  for (const auto& [aggregate, members] : page.aggregates()) {
    const auto found = lists_project_.find(aggregate);
    if (found == lists_project_.end()) continue;
    rows.reserved |= members;
    if (found->second) rows.own |= members;
  }
  return rows;
}

bool TenantHosts::is_own(const Provider& root) const {
  return std::ranges::any_of(root.aggregates, [this](const Uuid& aggregate) {
    const auto found = lists_project_.find(aggregate);
    return found != lists_project_.end() && found->second;
  });
}

bool TenantHosts::is_reserved(const Provider& root) const {
  return std::ranges::any_of(root.aggregates, [this](const Uuid& each) { return lists_project_.contains(each); });
}

}  // namespace berth
