// A term of the slowdown model: something beside the wait for a core that a node can run short of. A term is one file,
// with a TermRegistration.
#pragma once

#include <span>

#include "core/fleet.h"
#include "core/slowdown_source.h"

namespace berth {

// What a workload would bring to a node. Left as it is, it brings nothing.
struct Newcomer {
  Newcomer() = default;
  Newcomer(Cow<DemandForecast> its_forecast, const Workload& workload);

  Cow<DemandForecast> forecast;
  Runnable runnable;
  BySupply<float> guesses{};     // For the supplies of which it has no forecast.
  bool measures_memory = false;  // Then memory counts on every node, with guesses for the residents without samples.

  [[nodiscard]] const SupplyForecast* use_of(Supply supply) const {
    return forecast ? forecast->supplies[supply].get() : nullptr;
  }
};

// The share of a link or a disk beyond which it is short.
inline constexpr float kTransferKnee = 0.95F;

struct Shortage {
  Hourly<float> cost;     // In cores that are lost, like the wait.
  Hourly<float> stretch;  // The excess slowdown of work that needs nothing else.
};

struct Term {
  SlowdownSource source = SlowdownSource::kUnknown;
  // False, with `out` left alone, if nothing is short. A newcomer must never lower the cost, so that 0 bounds its rise.
  bool (*find_shortage)(const NodeDemand& node, const Newcomer& newcomer, Shortage& out) = nullptr;
  // One workload's excess slowdown. Each hour's `stretch` has been multiplied by the hour's weight.
  float (*excess)(const NodeDemand& node, const DemandForecast& sufferer, const Hourly<float>& stretch) = nullptr;
  // The part of the shortage that is a resident's doing, from 0 to 1.
  float (*blame)(const NodeDemand& node, const Tenant& tenant) = nullptr;
};

// Define one at namespace scope.
struct TermRegistration {
  explicit TermRegistration(const Term& term) noexcept;
};
std::span<const Term> registered_terms();

// For the terms of supplies: the share of its capacity that is expected to be wanted beyond `knee`, in each hour. False
// if that is nothing.
bool find_use_beyond(const NodeDemand& node, Supply supply, const Newcomer& newcomer, float knee, Hourly<float>& out);
// A resident's share of what is wanted of the supply.
float share_of_use(const NodeDemand& node, Supply supply, const Tenant& tenant);

}  // namespace berth
