#include "models/capacity/devices.h"

namespace berth {

std::map<Symbol, std::size_t> devices_not_asked_for(const Fleet& fleet, const Workload& workload) {
  std::map<Symbol, std::size_t> nodes_with;
  for (const auto& page : fleet.pages()) {
    for (const auto& [device, rows] : page->devices()) nodes_with[device] += rows.count();
  }
  std::erase_if(nodes_with,
                [&](const auto& entry) { return workload.amount(entry.first) > 0 || fleet.is_shared(entry.first); });
  return nodes_with;
}

float stranded_share(const NodePage& page, std::size_t row, const Symbol& device, const Workload& workload,
                     float copies) {
  const ResourceColumns& devices = page.resource(device);
  if (devices.room[row] == 0) return 0;
  float room_left = 1;
  for (const Symbol* resource : {&kVcpu, &kPcpu, &kMilliCpu, &kMemoryMb}) {
    const ResourceColumns& columns = page.resource(*resource);
    const float used = columns.used[row] + (copies * static_cast<float>(workload.amount(*resource)));
    room_left = std::min(room_left, 1 - (used * columns.per_capacity[row]));
  }
  return std::max(1 - (devices.used[row] * devices.per_capacity[row]) - std::max(room_left, 0.0F), 0.0F);
}

}  // namespace berth
