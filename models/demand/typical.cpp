#include "models/demand/typical.h"

#include "models/demand/forecast.h"

namespace berth::demand {
namespace {

// Workloads that come together tend to burst together, which their variances alone would miss.
constexpr float kDoubtOfNewcomers = 2;
// Where only nodes have reported, and they run nothing.
constexpr float kBlindUse = 0.5F;

template <typename Key>
std::map<Key, Cow<DemandForecast>> results_of(const std::map<Key, Mixture>& mixtures) {
  std::map<Key, Cow<DemandForecast>> results;
  for (const auto& [key, mixture] : mixtures) results.emplace(key, mixture.result(kDoubtOfNewcomers));
  return results;
}

TypicalDemand mix_forecasts(const Fleet& fleet, const std::set<Uuid>& left_out) {
  std::map<Symbol, Mixture> by_class;
  std::map<std::pair<Symbol, std::int64_t>, Mixture> by_project_and_size;
  std::map<Symbol, Mixture> by_project;
  std::map<std::int64_t, Mixture> by_size;
  fleet.forecasts().for_each([&](const Uuid& uuid, const Cow<DemandForecast>& forecast) {
    const Consumer* workload = fleet.consumer(uuid);
    if (workload == nullptr || left_out.contains(uuid)) return;
    const std::int64_t vcpus = fleet.residences(*workload).front().vcpus;
    by_size[vcpus].add(*forecast);
    if (!workload->workload_class.empty()) by_class[workload->workload_class].add(*forecast);
    if (workload->project.empty()) return;
    by_project[workload->project].add(*forecast);
    by_project_and_size[{workload->project, vcpus}].add(*forecast);
  });
  return {{}, results_of(by_class), results_of(by_project_and_size), results_of(by_project), results_of(by_size)};
}

}  // namespace

Typical typical_demand(const Fleet& fleet, const std::set<Uuid>& young, const Hourly<float>& weights) {
  Typical typical{mix_forecasts(fleet, young)};
  typical.is_of_grown_workloads = !typical.demand.by_size.empty();
  if (!typical.is_of_grown_workloads) typical.demand = mix_forecasts(fleet, {});
  if (typical.demand.by_size.empty()) {
    DemandForecast blind{.mean_use = kBlindUse};
    blind.use.fill(pack_share(kBlindUse));
    typical.demand.by_size.emplace(1, blind);
  }
  typical.demand.weights = weights;
  return typical;
}

}  // namespace berth::demand
