#include "core/plugin.h"

namespace berth {
namespace {

// Above what spreading can outweigh in the default chain, and below the price of a move.
constexpr float kCostOfJoining = 0.015F;

// The device classes that the workload does not ask for. A custom class that every node has is not scarce.
std::vector<Symbol> devices_at_stake(const Question& question) {
  std::map<Symbol, std::size_t> nodes_with;
  for (const auto& page : question.fleet.pages()) {
    for (const auto& [device, rows] : page->devices()) nodes_with[device] += rows.count();
  }
  std::vector<Symbol> devices;
  for (const auto& [device, nodes] : nodes_with) {
    const bool is_common = is_custom_name(device.text()) && nodes == question.fleet.node_count();
    if (!is_common && question.workload.amount(device) == 0 && !question.fleet.is_shared(device))
      devices.push_back(device);
  }
  return devices;
}

// The least share that is free, of the node's CPUs and memory, once the workload has taken `times` its amounts.
float room_left(const NodePage& page, std::size_t row, const Workload& workload, float times) {
  float least = 1;
  for (const Symbol* resource : {&kVcpu, &kPcpu, &kMilliCpu, &kMemoryMb}) {
    const ResourceColumns& columns = page.resource(*resource);
    const float used = columns.used[row] + (times * static_cast<float>(workload.amount(*resource)));
    least = std::min(least, 1 - (used * columns.per_capacity[row]));
  }
  return std::max(least, 0.0F);
}

// Cost: the share of a node's free devices that the workload would strand. Devices are taken to need the node's CPUs
// and memory in proportion, so with half its GPUs free, a node strands some once less than half of either is left.
class ScarceDevices final : public Weigher {
 public:
  [[nodiscard]] Weighing prepare(const Question& question) const override {
    const std::vector<Symbol> devices = devices_at_stake(question);
    if (devices.empty()) return {};
    return {[devices, &workload = question.workload](const NodePage& page, const Mask& open, Column<float>& out) {
      for (const auto& entry : page.devices()) {
        if (std::ranges::count(devices, entry.first) == 0) continue;
        const ResourceColumns& device = page.resource(entry.first);
        for_each_row(entry.second, [&](std::size_t row) {
          if (open[row] == 0 || device.room[row] == 0) return;
          const float free = 1 - (device.used[row] * device.per_capacity[row]);
          const auto stranded = [&](float times) {
            return std::max(free - room_left(page, row, workload, times), 0.0F);
          };
          out[row] += kCostOfJoining + stranded(1) - stranded(0);
        });
      }
    }};
  }
};

const Registration<ScarceDevices> kRegistration{"devices",
                                                "Keeps workloads off nodes whose scarce devices they would strand."};

}  // namespace
}  // namespace berth
