#include "service/slowdown/survey.h"

#include <map>

#include "base/clock.h"
#include "models/slowdown/memory_limit.h"

namespace berth {

Survey::Survey(const Fleet& fleet, const DegradationIndexes& indexes, const TelemetryStore& telemetry,
               double fresh_since)
    : question_{fleet, nobody_, indexes},
      telemetry_(&telemetry),
      fresh_since_(fresh_since),
      model_(fleet, indexes),
      qoe_(question_) {}

Resident Survey::assess(const Node& node, const Consumer& workload, const Residence& home) {
  const Fleet& fleet = question_.fleet;
  Resident resident{&workload, occupant_of(fleet, workload, home)};
  resident.slowdown = model_.of_resident(node, resident.occupant);
  resident.objective = {fleet.declared_class(workload.workload_class), workload.constraints().limits};
  // A report from before a move, or from its very second, speaks of another node.
  const double since = std::max(fresh_since_, static_cast<double>(workload.moved_at) + 1);
  if (const Series reports = telemetry_->series({SubjectKind::kQoe, workload.uuid}, since, 1); reports.rows() > 0) {
    resident.qoe = reports.values.back();
    resident.qoe_source = "report";
  } else if (const auto effect = qoe_.on_resident(node, resident.occupant)) {
    resident.qoe = effect->before;
    resident.qoe_source = describe(effect->source);
  } else {
    return resident;
  }
  resident.points_lost = qoe_.points_below_best(resident.occupant.cohort.slot, resident.qoe);
  return resident;
}

std::vector<Resident> Survey::residents(const Node& node) {
  std::vector<Resident> found;
  node.consumers.for_each([&](const Uuid& /*uuid*/, const Cow<Consumer>& workload) {
    for (const Residence& home : question_.fleet.residences(*workload)) {
      if (home.node == node.id) found.push_back(assess(node, *workload, home));
    }
  });
  return found;
}

float Survey::inflicted(const Node& node, const Occupant& neighbour) {
  float sum = 0;
  for_each_occupant(node, [&](const Occupant& each) {
    sum += model_.harm(node, each, neighbour) * static_cast<float>(each.cohort.count);
  });
  return sum - model_.harm(node, neighbour, neighbour);
}

KnownSlowdowns known_slowdowns(SlowdownModel& model, const Node& node) {
  KnownSlowdowns known;
  for_each_occupant(node, [&](const Occupant& occupant) {
    const Slowdown slowdown = model.of_resident(node, occupant);
    if (slowdown.source == SlowdownSource::kUnknown) return;
    const auto count = static_cast<double>(occupant.cohort.count);
    known = {known.sum + (count * slowdown.value), known.count + count, std::fmax(known.worst, slowdown.value)};
  });
  return known;
}

std::string_view demand_source(const Fleet& fleet, const Tenant& tenant) {
  if (tenant.forecast->is_own) return "samples";
  const auto* known = fleet.forecasts().find(tenant.uuid);
  const bool has_supplies =
      known != nullptr && std::ranges::any_of((*known)->supplies, [](const auto& each) { return bool(each); });
  // A guess is stored too, where it carries a forecast of the workload's memory.
  const Consumer* consumer = has_supplies ? fleet.consumer(tenant.uuid) : nullptr;
  const bool is_guess =
      known == nullptr ||
      (consumer != nullptr && (*known)->use == fleet.typical_demand()->like(consumer->workload().likeness())->use);
  return is_guess ? "typical" : "node";
}

float present_load_share(const Fleet& fleet, const Node& node) {
  constexpr Timestamp kPresentSeconds = 2 * Timestamp{3600};
  if (!is_measured(node) || node.demand->evidence.last_sample < unix_time() - kPresentSeconds) return NAN;
  float wanted = node.demand->runnable.mean[kPresentHour];
  for (const Tenant& tenant : node.demand->tenants) {
    if (demand_source(fleet, tenant) == "typical")
      wanted -= tenant.cpus * unpack_share(tenant.forecast->use[kPresentHour]);
  }
  return std::max(wanted, 0.0F) / shared_cores(node);
}

std::size_t busiest_hour(const NodeDemand& demand) {
  return std::ranges::max_element(demand.runnable.mean) - demand.runnable.mean.begin();
}

float load_share(const Node& node) {
  return is_measured(node) ? node.demand->runnable.average / shared_cores(node) : NAN;
}

float supply_share(const Node& node, Supply supply) {
  if (supply == kMemorySupply) return memory_in_use(node);
  const bool is_known = node.demand && node.demand->supplies[supply].is_known();
  return is_known ? weighted_sum(node.demand->supplies[supply].sums->mean, node.demand->weights()) : NAN;
}

std::string_view scarcest_resource(const Node& node) {
  if (!node.demand) return {};
  const NodeDemand& demand = *node.demand;
  std::pair<float, std::string_view> scarcest{-1, ""};
  // Beyond its whole cores, a node does little more work.
  const float cores = demand.threads_per_core > 1 ? demand.threads / demand.threads_per_core * demand.typical->smt_gain
                                                  : demand.threads;
  if (demand.is_measured() && cores > 0) scarcest = {std::ranges::max(demand.runnable.mean) / cores, "cpu"};
  for (const Supply supply : kSupplies) {
    if (demand.supplies[supply].is_known())
      scarcest = std::max(scarcest, {demand.supplies[supply].peak, kSupplyNames[supply]});
  }
  return scarcest.second;
}

double fullest_share(const Node& node) {
  std::map<std::uint32_t, std::pair<double, double>> sums;
  for (const auto& provider : node.providers) {
    for (const Inventory& inventory : provider->inventories) {
      auto& [used, capacity] = sums[inventory.resource.id()];
      used += static_cast<double>(inventory.used);
      capacity += static_cast<double>(inventory.capacity());
    }
  }
  double fullest = 0;
  for (const auto& [resource, sum] : sums) fullest = std::max(fullest, sum.first / std::max(sum.second, 1.0));
  return fullest;
}

}  // namespace berth
