#include "service/capacity/gauges.h"

#include "base/clock.h"
#include "service/capacity/config.h"
#include "service/capacity/failover_report.h"
#include "service/capacity/preemption.h"
#include "service/capacity/reservations.h"
#include "service/capacity/usage_history.h"
#include "service/events/feed.h"
#include "service/scheduler/chain.h"

namespace berth {
namespace {

constexpr double kFailoverSeconds = 0.5;
constexpr double kNegligibleSeconds = 0.02;
constexpr double kRestPerGauging = 100;

std::vector<Metrics::Family> capacity_families(const Fleet& fleet, const Sections& config) {
  Metrics::Family uncovered{"failover_uncovered_domains", "Domains whose workloads the rest could not take in."};
  for (const std::string& scope : config.of<CapacityConfig>().failover_scopes) {
    const auto report =
        report_failover(fleet, config.of<Chains>().named(), Symbol(scope == "node" ? "" : scope), kFailoverSeconds);
    uncovered.series.push_back({{{"scope", scope}}, static_cast<double>(report.uncovered.size())});
  }
  Metrics::Family free{"capacity_free", "What is neither claimed nor held, on open nodes."};
  Metrics::Family left{"capacity_left_seconds", "Time until it runs out, by the trend; NaN with too little history."};
  for (const ZoneForecast& each : forecast_usage(fleet, unix_time())) {
    const Metrics::Labels labels{{"zone", each.zone}, {"resource", each.resource}};
    free.series.emplace_back(labels, static_cast<double>(each.capacity - each.used - each.held));
    left.series.emplace_back(labels, each.trend ? 86'400 * each.days_left(each.trend->per_day) : NAN);
  }
  std::array<double, 3> places{};
  for (const auto& [name, stored] : kReservations.rows(fleet)) {
    const Reservation& reservation = *stored;
    const std::int64_t due = reservation.places_due(unix_time());
    const std::int64_t held =
        std::min(std::ssize(sound_places(fleet, reservation, chain_of(config, reservation).node_filters)), due);
    places = {places[0] + static_cast<double>(held), places[1] + static_cast<double>(reservation.drawn),
              places[2] + static_cast<double>(due - held)};
  }
  return {uncovered,
          free,
          left,
          {"reserved_places",
           "Places of reservations: held, drawn on, or short.",
           {{{{"state", "held"}}, places[0]}, {{{"state", "drawn"}}, places[1]}, {{{"state", "short"}}, places[2]}}}};
}

}  // namespace

void CapacityGauges::add_to(std::vector<Metrics::Family>& families, const Fleet& fleet, const Sections& config) {
  const std::scoped_lock lock(mutex_);
  if (steady_seconds() >= fresh_until_) {
    const Stopwatch watch;
    known_ = capacity_families(fleet, config);
    fresh_until_ = steady_seconds() + (kRestPerGauging * (watch.seconds() - kNegligibleSeconds));
  }
  families.insert(families.end(), known_.begin(), known_.end());
  families.push_back({"preemptions_waiting",
                      "Workloads that wait for their victims to go.",
                      {{{}, static_cast<double>(kPreemptions.texts(fleet).size())}}});
  families.push_back(
      {"events_newest", "The id of the newest event.", {{{}, static_cast<double>(newest_event(fleet))}}});
  families.push_back(
      {"events_oldest", "The id of the oldest event that is kept.", {{{}, static_cast<double>(oldest_event(fleet))}}});
}

}  // namespace berth
