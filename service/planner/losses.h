// What a move would cost that no hard rule forbids. A goal makes no such move, and others only as a last resort.
#pragma once

#include "core/group_layout.h"
#include "models/nova/tenant_hosts.h"

namespace berth {

enum class Loss : std::uint8_t { kNone, kSoftPolicy, kTenantHosts, kDevices };
inline constexpr std::array<std::string_view, 4> kLossNames{
    "", "against a group's soft policy", "off the nodes reserved for a project", "that strand free devices"};

// For one workload, which is in the fleet. Both must outlive it, and not change meanwhile.
class Losses {
 public:
  Losses(const Fleet& fleet, const Consumer& consumer);

  [[nodiscard]] bool are_possible() const { return layout_ || tenant_hosts_ || !freed_devices_.empty(); }
  [[nodiscard]] Loss at(NodeId to) const;

 private:
  [[nodiscard]] bool harms_soft_policy(NodeId to) const;
  [[nodiscard]] float stranded_devices(const Symbol& device, NodeId node, float copies) const;

  const Fleet* fleet_;
  const Consumer* consumer_;
  NodeId home_;
  Workload size_;
  std::optional<GroupLayout> layout_;        // If its group has a soft policy.
  std::optional<TenantHosts> tenant_hosts_;  // If its node is reserved for it.
  std::map<Symbol, float> freed_devices_;    // Of each scarce class: how many its leaving makes usable.
};

}  // namespace berth
