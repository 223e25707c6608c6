#include "models/capacity/devices.h"

#include "core/plugin.h"

namespace berth {
namespace {

// Above what spreading can outweigh in the default chain, and below the price of a move.
constexpr float kCostOfJoining = 0.015F;

// Cost: the share of a node's free devices that the workload would strand.
class ScarceDevices final : public Weigher {
 public:
  [[nodiscard]] Weighing prepare(const Question& question) const override {
    auto devices = devices_not_asked_for(question.fleet, question.workload);
    // A custom class that every node has is not scarce.
    std::erase_if(devices, [&](const auto& entry) {
      return is_custom_name(entry.first.text()) && entry.second == question.fleet.node_count();
    });
    if (devices.empty()) return {};
    return {[devices, &workload = question.workload](const NodePage& page, const Mask& open, Column<float>& out) {
      for (const auto& entry : page.devices()) {
        const Symbol& device = entry.first;
        if (!devices.contains(device)) continue;
        for_each_row(entry.second, [&](std::size_t row) {
          if (open[row] == 0 || page.resource(device).room[row] == 0) return;
          out[row] += kCostOfJoining + stranded_share(page, row, device, workload, 1) -
                      stranded_share(page, row, device, workload, 0);
        });
      }
    }};
  }
};

const Registration<ScarceDevices> kRegistration{"devices",
                                                "Keeps workloads off nodes whose scarce devices they would strand."};

}  // namespace
}  // namespace berth
