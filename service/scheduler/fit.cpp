#include "service/scheduler/fit.h"

namespace berth {

bool can_fit(const Fleet& /*fleet*/, const Node& node, const Workload& workload) {
  return std::ranges::all_of(workload.resources, [&](const Amount& wanted) {
    const Inventory* inventory = node.root().inventory(wanted.resource);
    return inventory != nullptr && inventory->fits(wanted.amount);
  });
}

std::vector<Allocation> fit(const Fleet& fleet, const Node& node, const Workload& workload) {
  std::vector<Allocation> allocations;
  if (!can_fit(fleet, node, workload)) return allocations;
  for (const auto& [resource, amount] : workload.resources) allocations.push_back({node.root().uuid, resource, amount});
  return allocations;
}

}  // namespace berth
