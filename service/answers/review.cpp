#include "service/answers/review.h"

#include <ranges>

#include "base/cancellation.h"
#include "service/slowdown/outcome.h"

namespace berth::answers {
namespace {

constexpr float kBadWait = 0.1F;
constexpr float kLeastWaitingCores = 0.1F;
constexpr std::size_t kMostIncidents = 10;
constexpr std::size_t kMostPlansMeasured = 20;
constexpr std::size_t kMostFailuresNamed = 20;

void review_node(const demand::Profile& profile, const Node& node, Period period, std::map<Timestamp, DayOfWaits>& days,
                 std::vector<Incident>& incidents) {
  const float cores = shared_cores(node);
  bool goes_on = false;
  DayOfWaits* day = nullptr;
  for (std::int64_t hour = period.first_hour(); hour < period.end_hour(); ++hour) {
    const demand::HourTally& tally = profile.tallies.at(hour);
    const demand::Hour& own = profile.hours.at(hour);
    if (const Timestamp midnight = hour * kHour / kDay * kDay; tally.timed_running > 0) {
      if (day == nullptr || day->time != midnight)
        day = &days.try_emplace(midnight, DayOfWaits{midnight}).first->second;
      day->wanted += tally.timed_running + tally.timed_waiting;
      day->waited += tally.timed_waiting;
    }
    const float running = std::max(tally.running, own.means[demand::kRunning] * cores);
    const float overflow = tally.running * demand::overflow_share(tally, cores);
    const float waiting = std::max({tally.waiting, running * (tally.stretch - 1), overflow});
    const bool is_out_of_memory = own.means[demand::kMemory] > 1;
    const bool is_bad =
        is_out_of_memory || waiting >= std::max(kBadWait * (running + waiting - overflow), kLeastWaitingCores);
    if (!std::exchange(goes_on, is_bad) && is_bad) incidents.push_back({node.root().name, {hour * kHour, 0}});
    if (!is_bad) continue;
    Incident& incident = incidents.back();
    incident.period.to = (hour + 1) * kHour;
    incident.waited += waiting;
    incident.is_out_of_memory |= is_out_of_memory;
  }
}

void review_nodes(Review& review, const DemandTracker& tracker, const Fleet& fleet, Period period) {
  std::map<Timestamp, DayOfWaits> days;
  fleet.for_each_node([&](const Node& node) {
    throw_if_cancelled();
    review_node(tracker.profile(fleet, {SubjectKind::kNode, node.root().uuid}), node, period, days, review.incidents);
  });
  std::ranges::copy(days | std::views::values, std::back_inserter(review.days));
  review.incident_count = std::ssize(review.incidents);
  std::ranges::stable_sort(review.incidents, std::greater(),
                           [](const Incident& each) { return std::pair(each.is_out_of_memory, each.waited); });
  review.incidents.resize(std::min(review.incidents.size(), kMostIncidents));
  for (Incident& incident : review.incidents) {
    const History history = node_history(tracker, fleet, *fleet.find_node(incident.node), incident.period);
    if (!history.hours.empty()) incident.worst = std::ranges::max(history.hours, {}, &MeasuredHour::waiting);
  }
}

}  // namespace

Review review_period(const DemandTracker& tracker, const TelemetryStore& telemetry, const Fleet& fleet, Period period) {
  Review review;
  review_nodes(review, tracker, fleet, period);
  for (const auto plans = kPlans.rows(fleet); const auto& [id, stored] : plans | std::views::reverse) {
    const auto progress = progress_of(fleet, *stored);
    if (!was_taken_up(fleet, *stored, progress)) continue;
    PlanReview plan{.goal = stored->plan.goal};
    for (std::size_t at = 0; at < progress.size(); ++at) {
      const auto& [move, course] = std::tie(stored->plan.moves[at], progress[at]);
      if (!course.has_ended() || !period.holds(course.changed_at)) continue;
      ++review.moves[static_cast<std::size_t>(course.state)];
      plan.done += course.state == MoveState::kDone ? 1 : 0;
      plan.time = std::max(plan.time, course.changed_at);
      if (course.state == MoveState::kFailed && review.failures.size() < kMostFailuresNamed)
        review.failures.push_back({course.changed_at, move.name, move.from, move.to, course.detail});
    }
    if (plan.done == 0 || ++review.plan_count > static_cast<std::int64_t>(kMostPlansMeasured)) continue;
    if (const auto outcome = measure_outcome(fleet, *stored, progress, tracker, telemetry, unix_time())) {
      plan.before = overall_use(outcome->nodes, &NodeChange::before);
      plan.after = overall_use(outcome->nodes, &NodeChange::after);
    }
    review.plans.push_back(std::move(plan));
  }
  return review;
}

}  // namespace berth::answers
