#include "service/planner/losses.h"

#include "models/capacity/devices.h"
#include "service/planner/relocation.h"

namespace berth {

Losses::Losses(const Fleet& fleet, const Consumer& consumer, const Fleet& start)
    : fleet_(&fleet),
      start_(&start),
      consumer_(&consumer),
      home_(home_of(fleet, consumer)),
      size_{.resources = sum_by_resource(consumer.allocations)} {
  if (fleet.typical_demand() != nullptr && !consumer.constraints().stopped)
    newcomer_ = Newcomer(fleet.forecast_of(consumer.workload()), size_);
  if (const auto& group = consumer.constraints().group; group && group->is_soft()) layout_.emplace(fleet, *group);
  if (const Provider& root = fleet.node(home_).root(); !root.aggregates.empty()) {
    TenantHosts hosts(fleet, consumer.project);
    if (hosts.is_own(root) || (consumer.project.empty() && hosts.is_reserved(root))) tenant_hosts_ = std::move(hosts);
  }
  for (const auto& [device, nodes] : devices_not_asked_for(fleet, size_)) {
    if (nodes < fleet.node_count())
      freed_devices_[device] = stranded_devices(device, home_, 0) - stranded_devices(device, home_, -1);
  }
}

float Losses::stranded_devices(const Symbol& device, NodeId node, float copies) const {
  const NodePage& page = fleet_->page_of(node);
  const std::size_t row = node % kPageRows;
  return page.resource(device).capacity[row] * stranded_share(page, row, device, size_, copies);
}

bool Losses::harms_soft_policy(NodeId to) const {
  const Group& group = *consumer_->constraints().group;
  if (domain_of(*fleet_, group, to) == domain_of(*fleet_, group, home_)) return false;
  const float others_at_home = layout_->members_with(*fleet_, home_) - 1;
  const float there = layout_->members_with(*fleet_, to);
  return group.attracts() ? there < others_at_home : there > others_at_home;
}

bool Losses::passes_memory(NodeId to) const {
  const auto passes = [&](const Fleet* fleet) {
    const auto [present, fullest] = memory_with(fleet->node(to), newcomer_);
    // After a surge across the fleet, every node has some hour that is past its memory, and the least full must serve.
    return present > 1 || (fullest > 1 && memory_with(fleet->node(to), {}).fullest <= 1 &&
                           fullest > memory_with(fleet_->node(home_), {}).fullest);
  };
  return newcomer_.forecast && to != home_ &&
         (passes(fleet_) || (fleet_->node(to).stamp != start_->node(to).stamp && passes(start_)));
}

Loss Losses::at(NodeId to) const {
  constexpr float kRounding = 1e-4F;
  if (passes_memory(to)) return Loss::kMemory;
  const auto lacked = [this](NodeId node) {
    return preferred_traits_lacked(consumer_->constraints(), fleet_->node(node));
  };
  if (lacked(to) > lacked(home_)) return Loss::kPreferred;
  if (layout_ && harms_soft_policy(to)) return Loss::kSoftPolicy;
  if (tenant_hosts_ && !tenant_hosts_->is_own(fleet_->node(to).root())) return Loss::kTenantHosts;
  for (const auto& [device, freed] : freed_devices_) {
    if (stranded_devices(device, to, 1) - stranded_devices(device, to, 0) > freed + kRounding) return Loss::kDevices;
  }
  return Loss::kNone;
}

}  // namespace berth
