#include "core/plugin.h"
#include "models/demand/measured_load.h"

namespace berth {
namespace {

// Cost: the share of the node's CPU that would be busy with the newcomer on it, plus the share of time stalled.
class Load final : public Weigher {
 public:
  explicit Load(Options& options)
      : pressure_weight_(static_cast<float>(options.number("pressure_weight", {.fallback = 1, .min = 0, .max = 1e6}))) {
  }

  [[nodiscard]] Weighing prepare(const Question& question) const override {
    const Fleet& fleet = question.fleet;
    const MeasuredLoad& measured = measured_load(fleet);
    // A guess about a silent node is no reason to move anything off it.
    if (question.home && measured.reading(fleet, *question.home) == nullptr) return {};
    const auto cost = [this, &fleet, &measured, cpus = cpus_asked(question.workload)](
                          const NodePage& page, const Mask& open, Column<float>& out) {
      for (std::size_t row = 0; row < kPageRows; ++row) {
        if (open[row] == 0) continue;
        const auto load = measured.estimate(fleet, page, row);
        out[row] = load.cpu + (cpus / load.cores) + (pressure_weight_ * load.pressure);
      }
    };
    const auto note = [&fleet, &measured](const Node& node) -> std::string {
      if (measured.is_empty()) return "every node's load is unknown, for lack of fresh telemetry; claims alone count";
      if (measured.reading(fleet, node.id) != nullptr) return "";
      return "the node's load is unknown, and counts as the fleet's average";
    };
    return {.cost = cost, .note = note};
  }

 private:
  float pressure_weight_;
};

const Registration<Load> kRegistration{"load", "Charges measured CPU and pressure, with the claims made since."};

}  // namespace
}  // namespace berth
