#include "service/survey.h"

#include <map>

namespace berth {

Survey::Survey(const Fleet& fleet, const DegradationIndexes& indexes, const TelemetryStore& telemetry,
               double fresh_since)
    : question_{fleet, nobody_, indexes},
      telemetry_(&telemetry),
      fresh_since_(fresh_since),
      pairs_(fleet, indexes),
      qoe_(question_) {}

Resident Survey::assess(const Node& node, const Consumer& workload, std::int64_t vcpus) {
  const Fleet& fleet = question_.fleet;
  Resident resident{&workload, {fleet.slot_of(workload), vcpus, workload.constraints().limits, 1}};
  resident.slowdown = pairs_.table_for(node).resident_slowdown(node, resident.cohort).before;
  resident.objective = {fleet.declared_class(workload.workload_class), resident.cohort.limits};
  // A report from before a move, or from its very second, speaks of another node.
  const double since = std::max(fresh_since_, static_cast<double>(workload.moved_at) + 1);
  if (const Series reports = telemetry_->series({SubjectKind::kQoe, workload.uuid}, since, 1); reports.rows() > 0) {
    resident.qoe = reports.values.back();
    resident.qoe_source = "report";
  } else if (const auto effect = qoe_.on_resident(node, resident.cohort)) {
    resident.qoe = effect->before;
    resident.qoe_source = describe(effect->source);
  } else {
    return resident;
  }
  resident.points_lost = qoe_.points_below_best(resident.cohort.slot, resident.qoe);
  return resident;
}

std::vector<Resident> Survey::residents(const Node& node) {
  std::vector<Resident> found;
  node.consumers.for_each([&](const Uuid& /*uuid*/, const Cow<Consumer>& workload) {
    for (const Residence& home : question_.fleet.residences(*workload)) {
      if (home.node == node.id) found.push_back(assess(node, *workload, home.vcpus));
    }
  });
  return found;
}

float Survey::harm(const Node& node, const Cohort& sufferer, const Cohort& neighbour) {
  const PairTable& table = pairs_.table_for(node);
  return table.excess(sufferer.slot, neighbour.slot) * table.weight(neighbour.vcpus);
}

float Survey::inflicted(const Node& node, const Cohort& neighbour) {
  float sum = 0;
  for (const Cohort& cohort : node.cohorts) sum += harm(node, cohort, neighbour) * static_cast<float>(cohort.count);
  return sum - harm(node, neighbour, neighbour);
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
