#include "service/qoe/breaches.h"

namespace berth {
namespace {

// A good report outweighs a bad prediction for at least this long.
constexpr double kLeastTrustSeconds = 10;

bool belongs_to(const Fleet& fleet, const Consumer& workload, const Node& node, const Occupant& occupant) {
  if (workload.constraints().stopped || (occupant.tenant != nullptr && occupant.tenant->uuid != workload.uuid))
    return false;
  const Cohort& cohort = occupant.cohort;
  const Residence home = fleet.residences(workload).front();
  return home.node == node.id && home.vcpus == cohort.vcpus && fleet.slot_of(workload) == cohort.slot &&
         workload.constraints().limits == cohort.limits;
}

}  // namespace

std::optional<QoeEffect> predicted_qoe(const Fleet& fleet, const Consumer& workload,
                                       const DegradationIndexes& indexes) {
  const Workload nobody;
  const Question question{fleet, nobody, indexes};
  const Residence home = fleet.residences(workload).front();
  return QoeForecast(question).on_resident(fleet.node(home.node), occupant_of(fleet, workload, home));
}

BreachTracker::Breaches BreachTracker::predicted(const Fleet& fleet, const DegradationIndexes& indexes, double now) {
  Breaches found;
  const Workload nobody;
  const Question question{fleet, nobody, indexes};
  if (!QoeForecast::applies(question)) return found;
  QoeForecast forecast(question);
  fleet.for_each_node([&](const Node& node) {
    for_each_occupant(node, [&](const Occupant& occupant) {
      const Cohort& cohort = occupant.cohort;
      if (QoeObjective(fleet.census()[cohort.slot].declared.get(), cohort.limits).bound == 0) return;
      const auto effect = forecast.on_resident(node, occupant);
      if (!effect || effect->objective.shortfall(effect->before) == 0) return;
      node.consumers.for_each([&](const Uuid& uuid, const Cow<Consumer>& workload) {
        if (belongs_to(fleet, *workload, node, occupant)) found[uuid] = {node.id, now, effect->before};
      });
    });
  });
  return found;
}

void BreachTracker::overrule_by_reports(const Fleet& fleet, const TelemetryStore& telemetry, const Round& round,
                                        Breaches& found) {
  for (const auto& reporter : telemetry.list(SubjectKind::kQoe)) {
    const Consumer* workload = fleet.consumer(reporter.uuid);
    if (workload == nullptr || workload->constraints().stopped) continue;
    const QoeObjective objective(fleet.declared_class(workload->workload_class), workload->constraints().limits);
    if (objective.bound == 0) continue;
    // The ledger's clock has whole seconds, so the second of the move is left out.
    const double since = std::max(round.now - round.expiry_seconds, static_cast<double>(workload->moved_at) + 1);
    const Series reports = telemetry.series({SubjectKind::kQoe, reporter.uuid}, since);
    if (reports.rows() == 0) continue;
    std::size_t first_bad = reports.rows();
    while (first_bad > 0 && objective.shortfall(reports.at(first_bad - 1, 0)) > 0) --first_bad;
    if (first_bad < reports.rows()) {
      found[reporter.uuid] = {fleet.residences(*workload).front().node, reports.times[first_bad],
                              reports.values.back()};
      // A good report between two rounds ends the breach that was running.
      if (first_bad > 0) breaches_.erase(reporter.uuid);
    } else if (reports.times.back() >= round.now - std::max(round.patience_seconds, kLeastTrustSeconds)) {
      found.erase(reporter.uuid);
    }
  }
}

std::vector<Sufferer> BreachTracker::update(const Fleet& fleet, const TelemetryStore& telemetry,
                                            const DegradationIndexes& indexes, const Round& round) {
  Breaches found = predicted(fleet, indexes, round.now);
  overrule_by_reports(fleet, telemetry, round, found);
  std::vector<Sufferer> overdue;
  for (auto& [uuid, breach] : found) {
    const auto earlier = breaches_.find(uuid);
    if (earlier != breaches_.end() && earlier->second.node == breach.node)
      breach.since = std::min(breach.since, earlier->second.since);
    if (round.now - breach.since >= round.patience_seconds) overdue.push_back({uuid, breach.node, breach.qoe});
  }
  breaches_ = std::move(found);
  return overdue;
}

}  // namespace berth
