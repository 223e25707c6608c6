// What a move would cost that no hard rule forbids. A goal makes no such move, and others only as a last resort.
#pragma once

#include "core/group_layout.h"
#include "models/capacity/preferences.h"
#include "models/nova/tenant_hosts.h"
#include "models/slowdown/memory_limit.h"

namespace berth {

enum class Loss : std::uint8_t { kNone, kSoftPolicy, kTenantHosts, kDevices, kPreferred, kMemory };
inline constexpr std::array<std::string_view, 6> kLossNames{
    "",
    "against a group's soft policy",
    "off the nodes reserved for a project",
    "that strand free devices",
    "off preferred traits",
    "that take a node past its physical memory, for want of a better one"};

// For one workload, which is in the fleet. The arguments must outlive it, and not change meanwhile.
class Losses {
 public:
  // `start` is the fleet before the plan. Memory that an earlier move would free does not count, as that move may fail.
  Losses(const Fleet& fleet, const Consumer& consumer, const Fleet& start);

  [[nodiscard]] bool are_possible() const {
    return layout_ || tenant_hosts_ || !freed_devices_.empty() || !consumer_->constraints().preferred.empty();
  }
  [[nodiscard]] Loss at(NodeId to) const;
  [[nodiscard]] bool passes_memory(NodeId to) const;

 private:
  [[nodiscard]] bool harms_soft_policy(NodeId to) const;
  [[nodiscard]] float stranded_devices(const Symbol& device, NodeId node, float copies) const;

  const Fleet* fleet_;
  const Fleet* start_;
  const Consumer* consumer_;
  NodeId home_;
  Workload size_;
  Newcomer newcomer_;
  std::optional<GroupLayout> layout_;        // If its group has a soft policy.
  std::optional<TenantHosts> tenant_hosts_;  // If its node is reserved for it.
  std::map<Symbol, float> freed_devices_;    // Of each scarce class: how many its leaving makes usable.
};

}  // namespace berth
