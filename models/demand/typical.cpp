#include "models/demand/typical.h"

#include "models/demand/forecast.h"

namespace berth::demand {
namespace {

// A flavor of one or two workloads says little, so all of its size count in it, as this many more.
constexpr float kWeightOfSizeInFlavor = 0.5F;
// Where only nodes have reported, and they run nothing.
constexpr float kBlindUse = 0.5F;

TypicalDemand mix_forecasts(const Fleet& fleet, const std::set<Uuid>& left_out) {
  std::map<Likeness, Mixture> by_group;
  std::map<std::int64_t, Mixture> by_vcpus;
  fleet.forecasts().for_each([&](const Uuid& uuid, const Cow<DemandForecast>& forecast) {
    const Consumer* workload = fleet.consumer(uuid);
    if (workload == nullptr || left_out.contains(uuid)) return;
    // Its forecast is a copy of a typical one, made to carry its memory.
    const Node& node = fleet.node(home_of(fleet, *workload));
    if (!forecast->is_own && forecast->supplies[kMemorySupply] && !(node.demand && node.demand->evidence.has_samples))
      return;
    const Likeness likeness = workload->likeness(fleet.residences(*workload).front().vcpus);
    by_vcpus[likeness.vcpus].add(*forecast);
    for (const Likeness& group : likeness.groups()) {
      if (group != Likeness()) by_group[group].add(*forecast);
    }
  });
  TypicalDemand typical;
  for (const auto& [vcpus, mixture] : by_vcpus) typical.by_vcpus.emplace(vcpus, mixture.result());
  for (auto& [group, mixture] : by_group) {
    if (group.project.empty() && group.vcpus > 0) mixture.add(*typical.by_vcpus.at(group.vcpus), kWeightOfSizeInFlavor);
    typical.by_group.emplace(group, mixture.result());
  }
  return typical;
}

}  // namespace

DemandForecast blind_forecast() {
  DemandForecast blind{.mean_use = kBlindUse};
  blind.use.fill(pack_share(kBlindUse));
  return blind;
}

Typical typical_demand(const Fleet& fleet, const std::set<Uuid>& young, const Hourly<float>& weights) {
  Typical typical{mix_forecasts(fleet, young)};
  typical.is_of_grown_workloads = !typical.demand.by_vcpus.empty();
  if (!typical.is_of_grown_workloads) typical.demand = mix_forecasts(fleet, {});
  if (typical.demand.by_vcpus.empty()) typical.demand.by_vcpus.emplace(1, blind_forecast());
  typical.demand.weights = weights;
  return typical;
}

}  // namespace berth::demand
