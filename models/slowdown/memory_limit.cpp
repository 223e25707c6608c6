#include "models/slowdown/memory_limit.h"

namespace berth {

float memory_in_use(const Node& node) {
  const SupplyLoad* load = node.demand ? &node.demand->supplies[kMemorySupply] : nullptr;
  return load != nullptr && load->is_known() ? load->sums->mean[kPresentHour] : NAN;
}

MemoryOutlook memory_with(const Node& node, const Newcomer& newcomer) {
  if (!node.demand) return {};
  const auto outlook = [&](const SupplyLoad& load) -> MemoryOutlook {
    if (!load.is_known()) return {};
    const float guessed = (static_cast<float>(load.guessed) + newcomer.guesses[kMemorySupply]) / load.capacity;
    return {load.sums->mean[kPresentHour] + guessed, load.peak + guessed};
  };
  const SupplyForecast* joining = newcomer.use_of(kMemorySupply);
  if (joining == nullptr) return outlook(node.demand->supplies[kMemorySupply]);
  SupplyLoad load = node.demand->supplies[kMemorySupply];
  load.add(*joining);
  return outlook(load);
}

}  // namespace berth
