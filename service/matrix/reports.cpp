#include "service/matrix/reports.h"

#include <cmath>

namespace berth {
namespace {

// Where the curve is level, as it is beyond its ends, a QoE only bounds the slowdown.
std::optional<float> slowdown_on_curve(std::span<const QoePoint> curve, float qoe) {
  std::optional<float> found;
  for (std::size_t at = 1; at < curve.size(); ++at) {
    const QoePoint& from = curve[at - 1];
    const QoePoint& to = curve[at];
    if (qoe < std::min(from.qoe, to.qoe) || qoe > std::max(from.qoe, to.qoe)) continue;
    if (from.qoe == to.qoe) return std::nullopt;
    const float slowdown = std::lerp(from.slowdown, to.slowdown, (qoe - from.qoe) / (to.qoe - from.qoe));
    if (found && *found != slowdown) return std::nullopt;
    found = slowdown;
  }
  return found;
}

}  // namespace

std::optional<TypedObservation> observe_slowdown(const Fleet& fleet, const Consumer& workload, float slowdown) {
  if (workload.workload_class.empty() || workload.move || workload.constraints().stopped) return std::nullopt;
  const Residence home = fleet.residences(workload).front();
  const Node& node = fleet.node(home.node);
  TypedObservation seen{node.root().type.empty() ? kDefaultNodeType : node.root().type,
                        {workload.workload_class, {}, slowdown}};
  const ClassSlot own_slot = fleet.slot_of(workload);
  bool met_itself = false;
  for (const Cohort& cohort : node.cohorts) {
    const bool is_own = cohort.slot == own_slot && cohort.vcpus == home.vcpus && !std::exchange(met_itself, true);
    const std::int64_t count = cohort.count - (is_own ? 1 : 0);
    if (count == 0) continue;
    const Symbol& name = fleet.census()[cohort.slot].name;
    if (name.empty()) return std::nullopt;
    seen.observation.beside.push_back({name, static_cast<float>(count), static_cast<float>(count * cohort.vcpus)});
  }
  if (seen.observation.beside.empty()) return std::nullopt;
  return seen;
}

std::optional<float> slowdown_at_qoe(const Fleet& fleet, const Consumer& workload, float qoe) {
  const WorkloadClass* declared = fleet.declared_class(workload.workload_class);
  return declared != nullptr ? slowdown_on_curve(declared->qoe_curve, qoe) : std::nullopt;
}

}  // namespace berth
