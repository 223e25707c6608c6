// A link and a disk queue as cores do. Those who use one suffer, by the part of their work that it is.
#include "models/slowdown/term.h"

namespace berth {
namespace {

// In cores, for a whole device's worth of bytes that must wait.
constexpr float kTransferPrice = 104;

template <Supply Device>
bool find_transfer_shortage(const NodeDemand& node, const Newcomer& newcomer, Shortage& out) {
  if (!find_use_beyond(node, Device, newcomer, kTransferKnee, out.stretch)) return false;
  for (std::size_t hour = 0; hour < kForecastHours; ++hour) out.cost[hour] = kTransferPrice * out.stretch[hour];
  return true;
}

template <Supply Device>
float transfer_excess(const NodeDemand& node, const DemandForecast& sufferer, const Hourly<float>& stretch) {
  const auto& use = sufferer.supplies[Device];
  if (!use) return 0;
  Hourly<float> busy;
  for (std::size_t hour = 0; hour < kForecastHours; ++hour) busy[hour] = use->at(hour) / node.supplies[Device].capacity;
  return weighted_sum(busy, stretch) / (weighted_sum(busy, node.weights()) + sufferer.mean_use + 1e-6F);
}

template <Supply Device>
float transfer_blame(const NodeDemand& node, const Tenant& tenant) {
  return share_of_use(node, Device, tenant);
}

const TermRegistration kNetworkTerm({SlowdownSource::kNetwork, find_transfer_shortage<kNetworkSupply>,
                                     transfer_excess<kNetworkSupply>, transfer_blame<kNetworkSupply>});
const TermRegistration kDiskTerm({SlowdownSource::kDisk, find_transfer_shortage<kDiskSupply>,
                                  transfer_excess<kDiskSupply>, transfer_blame<kDiskSupply>});

}  // namespace
}  // namespace berth
