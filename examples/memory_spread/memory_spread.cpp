// A weigher in a shared object. It would read the same in weighers/.
#include <cmath>

#include "core/plugin.h"

namespace {

// Cost: the share of a node's memory in use after placement, raised to a power. A high power leaves the choice to
// the other weighers until a node is nearly full.
class MemorySpread final : public berth::Weigher {
 public:
  // Runs once for each chain. A bad value stops the start, naming its file and line.
  explicit MemorySpread(berth::Options& options)
      : exponent_(static_cast<float>(options.number("exponent", {.fallback = 2, .min = 1, .max = 16}))) {}

  // Runs once for each decision, on any thread.
  [[nodiscard]] berth::Weighing prepare(const berth::Question& question) const override {
    const auto wanted_mb = static_cast<float>(question.workload.amount(berth::kMemoryMb));
    if (wanted_mb == 0) return {};
    // Runs once for each page of nodes.
    return {[this, wanted_mb](const berth::NodePage& page, const berth::Mask& open, berth::Column<float>& cost) {
      const berth::ResourceColumns& memory = page.resource(berth::kMemoryMb);
      for (std::size_t row = 0; row < berth::kPageRows; ++row) {
        if (open[row] == 0 || memory.capacity[row] <= 0) continue;
        cost[row] = std::pow((memory.used[row] + wanted_mb) / memory.capacity[row], exponent_);
      }
    }};
  }

 private:
  float exponent_;
};

const berth::Registration<MemorySpread> kRegistration{"memory_spread", "Avoids nodes whose memory is nearly full."};

}  // namespace
