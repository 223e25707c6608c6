// Memory is a cliff: the last tenth costs a little, and beyond that everything on the node pages.
#include <numeric>

#include "models/slowdown/term.h"

namespace berth {
namespace {

constexpr float kMemoryKnee = 0.9F;
// The excess is 0.05 when all memory is in use, and about 1 when a fifth more is wanted.
constexpr float kExcessNearTheLimit = 0.5F;
constexpr float kExcessPastTheLimit = 4;
// For each core of the node. Most of those are idle, so a shortage costs less than its excess.
constexpr float kMemoryPriceNear = 0.05F;
constexpr float kMemoryPricePast = 0.55F;
// So that of two nodes that are past their memory, the fuller is the worse.
constexpr float kMemoryConvexity = 0.1F;

bool find_memory_shortage(const NodeDemand& node, const Newcomer& newcomer, Shortage& out) {
  Hourly<float> near;
  if (!find_use_beyond(node, kMemorySupply, newcomer, kMemoryKnee, near)) return false;
  Hourly<float> past{};
  find_use_beyond(node, kMemorySupply, newcomer, 1, past);
  const float cores = std::max(node.threads, 1.0F);
  for (std::size_t hour = 0; hour < kForecastHours; ++hour) {
    out.stretch[hour] = (kExcessNearTheLimit * near[hour]) + (kExcessPastTheLimit * past[hour]);
    out.cost[hour] = cores * ((kMemoryPriceNear * near[hour]) +
                              (kMemoryPricePast * past[hour] * (1 + (kMemoryConvexity * past[hour]))));
  }
  return true;
}

float memory_excess(const NodeDemand& /*node*/, const DemandForecast& /*sufferer*/, const Hourly<float>& stretch) {
  return std::reduce(stretch.begin(), stretch.end());
}

const TermRegistration kMemoryTerm({SlowdownSource::kMemory, find_memory_shortage, memory_excess,
                                    [](const NodeDemand& node, const Tenant& tenant) {
                                      return share_of_use(node, kMemorySupply, tenant);
                                    }});

}  // namespace
}  // namespace berth
