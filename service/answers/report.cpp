#include "service/answers/report.h"

#include "base/text.h"
#include "service/answers/sizes.h"
#include "service/capacity/usage_history.h"
#include "service/plans/other_plans.h"

namespace berth::answers {
namespace {

constexpr std::size_t kMostNodesNamed = 20;
constexpr std::size_t kMostSizesNamed = 10;
constexpr std::size_t kMostCulpritsNamed = 3;
constexpr double kConsolidationSeconds = 1;

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}
std::string percent(double share) { return std::isnan(share) ? "not measured" : fmt::format("{:.1f}%", 100 * share); }
std::string flavor_text(const Flavor& flavor) {
  return fmt::format("{} and {:.1f} GB", counted(flavor.cpus, "CPU"), static_cast<double>(flavor.memory_mb) / 1024);
}
std::string minute_text(const TimeZone& zone, Timestamp time) {
  return iso_time(zone.to_local(time)).substr(0, 16).replace(10, 1, " ");
}

ReportSection wait_removed(const Review& review, const TimeZone& zone) {
  ReportSection section{"Wait removed",
                        "Measured",
                        {},
                        {"Ended", "Goal", "Moves", "Wait before", "Wait after", "Cores that no longer wait"}};
  double removed = 0;
  std::int64_t measured = 0;
  for (const PlanReview& plan : review.plans) {
    const double cores =
        ((plan.before.wait * plan.before.wanted_cores) - (plan.after.wait * plan.after.wanted_cores)) / 100;
    removed += std::isnan(cores) ? 0 : cores;
    measured += std::isnan(cores) ? 0 : 1;
    section.rows.push_back({minute_text(zone, plan.time), plan.goal, std::to_string(plan.done),
                            percent(plan.before.wait / 100), percent(plan.after.wait / 100),
                            std::isnan(cores) ? "not measured" : fmt::format("{:.2f}", cores)});
  }
  if (review.plans.empty()) {
    section.paragraphs = {"No plan was carried out in this period."};
  } else if (measured == 0) {
    section.paragraphs = {
        "The wait for a core was not measured both before and after any plan, so berth does not know what they "
        "removed."};
  } else {
    section.paragraphs = {
        fmt::format("Over {} whose nodes were measured on both sides, {:.2f} {} cores were waiting afterwards.",
                    counted(measured, "plan"), std::abs(removed), removed >= 0 ? "fewer" : "more"),
        "Each plan's nodes are compared for up to a day after its last move and before its first. A change in the "
        "workloads' own demand shows here too."};
  }
  if (review.plan_count > std::ssize(review.plans))
    section.paragraphs.push_back(
        fmt::format("These are the newest {} of {} plans.", review.plans.size(), review.plan_count));
  return section;
}

ReportSection waits_by_day(const Review& review) {
  ReportSection section{"Wait for a core, day by day",
                        "Measured",
                        {},
                        {"Day (UTC)", "Core-hours wanted", "Core-hours waited", "Share waited"}};
  DayOfWaits all;
  for (const DayOfWaits& day : review.days) {
    all = {0, all.wanted + day.wanted, all.waited + day.waited};
    section.rows.push_back({iso_date(day.time), fmt::format("{:.0f}", day.wanted), fmt::format("{:.1f}", day.waited),
                            percent(day.waited / day.wanted)});
  }
  section.paragraphs = {review.days.empty()
                            ? "No sample of this period has cpu_wait, so the wait was not measured."
                            : fmt::format("The work whose wait was measured spent {} of its time waiting for a core.",
                                          percent(all.waited / all.wanted))};
  return section;
}

ReportSection moves_made(const Review& review, const TimeZone& zone) {
  const auto moves = [&](MoveState state) { return review.moves[static_cast<std::size_t>(state)]; };
  ReportSection section{"Moves",
                        "Recorded",
                        {fmt::format("Plans made {}. {} failed, and {} did not start or were called off.",
                                     counted(moves(MoveState::kDone), "move"),
                                     counted(moves(MoveState::kFailed), "move"), moves(MoveState::kSkipped))},
                        {"Failed at", "Workload", "From", "To", "Why"}};
  for (const FailedMove& move : review.failures)
    section.rows.push_back({minute_text(zone, move.time), move.workload, move.from, move.to,
                            move.detail.empty() ? "no reason was given" : move.detail});
  return section;
}

ReportSection worst_incidents(const Review& review, const TimeZone& zone) {
  ReportSection section{"The worst incidents",
                        "Measured",
                        {},
                        {"Node", "From", "Hours", "Cores wanted", "Slowdown", "Busiest workloads"}};
  bool is_any_inferred = false;
  for (const auto& [node, period, waited, is_out_of_memory, worst] : review.incidents) {
    std::vector<std::string> busiest;
    for (const BusyWorkload& each : std::span(worst.top).first(std::min(worst.top.size(), kMostCulpritsNamed)))
      busiest.push_back(fmt::format("{} ({:.1f} cores)", each.name, each.cores));
    const bool has_cpu = !std::isnan(worst.cores);
    is_any_inferred |= has_cpu && !worst.is_wait_measured;
    section.rows.push_back(
        {node, minute_text(zone, period.from), std::to_string((period.to - period.from) / kHour),
         has_cpu ? fmt::format("{:.1f}", worst.cores) : "not measured",
         (has_cpu ? fmt::format("{:.2f}×{}", worst.slowdown(), worst.is_wait_measured ? "" : " (inferred)")
                  : "not measured") +
             (is_out_of_memory ? ", and out of memory" : ""),
         join(busiest)});
  }
  section.paragraphs = {
      fmt::format("The samples show {} in which a tenth of a node's work waited for a core, or its memory ran out.{}",
                  counted(review.incident_count, "incident"),
                  review.incidents.empty() ? "" : " The figures are of each one's worst hour.")};
  if (is_any_inferred) {
    section.basis = "Measured, but for what is marked as inferred";
    section.paragraphs.emplace_back("Where no wait was measured, the slowdown is inferred from how full the node was.");
  }
  return section;
}

ReportSection spare_hosts(const Fleet& fleet, const Config& config) {
  ReportSection section{"Hosts that can be spared", "Predicted"};
  PlanRequest request = config.moves.plan_request(unix_time());
  std::tie(request.goal, request.max_moves, request.time_limit_seconds) =
      std::tuple("consolidate", kMaxPlanMoves, kConsolidationSeconds);
  if (config.chain().min_max) {
    section.paragraphs = {"The default chain cannot make plans, so berth does not know."};
    return section;
  }
  const Plan plan = plan_amid_others(fleet, config, config.chain(), request);
  section.paragraphs = {
      fmt::format("A plan to consolidate the fleet as it is today would leave {} of {} empty, with {}.{}",
                  plan.switch_off.size(), counted(static_cast<std::int64_t>(fleet.node_count()), "host"),
                  counted(std::ssize(plan.moves), "move"), plan.timed_out ? " A longer search may find more." : "")};
  if (!plan.switch_off.empty()) {
    section.paragraphs.push_back(
        fmt::format("They {} {}.", plan.switch_off.size() > kMostNodesNamed ? "include" : "are",
                    join(std::span(plan.switch_off).first(std::min(plan.switch_off.size(), kMostNodesNamed)))));
  }
  return section;
}

ReportSection sizes(const Fleet& fleet) {
  SizeSurvey survey = survey_sizes(fleet);
  ReportSection section{"Workloads to resize", "Predicted", {}, {"Workload", "Verdict", "Has", "Suggested"}};
  section.paragraphs = {fmt::format(
      "Of {} with enough history, {} are idle, {} oversized and {} undersized. {} more have too little history.",
      counted(survey.judged, "workload"), survey.counts[0], survey.counts[1], survey.counts[2], survey.unjudged)};
  if (survey.freed.cpus > 0 && survey.freed.memory_mb >= 0)
    section.paragraphs.push_back(fmt::format("Taking all the advice would free {}.", flavor_text(survey.freed)));
  const auto named = std::min(survey.advice.size(), kMostSizesNamed);
  std::ranges::partial_sort(survey.advice, survey.advice.begin() + static_cast<std::ptrdiff_t>(named), std::greater(),
                            [](const SizeAdvice& each) { return std::abs(each.present.cpus - each.suggested.cpus); });
  for (const SizeAdvice& each : std::span(survey.advice).first(named)) {
    section.rows.push_back({each.workload->display_name(),
                            std::string(kVerdictNames[static_cast<std::size_t>(each.verdict)]),
                            flavor_text(each.present), flavor_text(each.suggested)});
  }
  return section;
}

ReportSection running_out(const Fleet& fleet) {
  ReportSection section{"What runs out when",
                        "Predicted",
                        {"The dates follow each zone's growth so far."},
                        {"Zone", "Resource", "Claimed", "Runs out"}};
  const Timestamp now = unix_time();
  for (const ZoneForecast& each : forecast_usage(fleet, now)) {
    std::string when = fmt::format("not known; it takes {} more of history", counted(each.days_missing(), "day"));
    if (each.trend) {
      const auto date_at = [&](double per_day) { return each.date_at(per_day, now).value_or("never"); };
      when = each.date_at(each.trend->per_day, now)
                 ? fmt::format("{} (between {} and {})", date_at(each.trend->per_day), date_at(each.trend->high),
                               date_at(each.trend->low))
                 : "not within ten years";
      if (each.is_from_creation_times) when += ", by creation times, which errs early";
    }
    section.rows.push_back({each.zone.empty() ? "none" : each.zone, each.resource,
                            fmt::format("{} of {}", each.used + each.held, each.capacity), when});
  }
  return section;
}

}  // namespace

Report write_report(const Review& review, const Fleet& fleet, const Config& config, Period period, const TimeZone& zone,
                    std::string_view zone_name) {
  return {fmt::format("berth's report from {} to {}", minute_text(zone, period.from), minute_text(zone, period.to)),
          fmt::format("Times are in {}. The fleet has {} and {}. Predictions are as of {}.", zone_name,
                      counted(static_cast<std::int64_t>(fleet.node_count()), "host"),
                      counted(static_cast<std::int64_t>(fleet.consumers().size()), "workload"),
                      minute_text(zone, unix_time())),
          {wait_removed(review, zone), moves_made(review, zone), worst_incidents(review, zone),
           spare_hosts(fleet, config), running_out(fleet), sizes(fleet), waits_by_day(review)}};
}

}  // namespace berth::answers
