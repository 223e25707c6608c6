#include "service/demand/summary.h"

#include "base/clock.h"
#include "models/demand/supply_history.h"

namespace berth::demand {
namespace {

constexpr std::int64_t kDaysInWeek = 7;
constexpr std::int64_t kWeekdayOfEpoch = 3;  // A Thursday.

struct HourAmount {
  float value = 0;
  bool is_known = false;
};
using Amounts = Timeline<HourAmount>;

UseSummary summary_over(const Amounts& amounts, float peak, std::int64_t hours_ahead) {
  struct Mean {
    float sum = 0;
    float count = 0;
    [[nodiscard]] float value() const { return count > 0 ? sum / count : NAN; }
  };
  Mean all;
  std::array<Mean, kHoursInDay> by_hour{};
  std::array<Mean, kDaysInWeek> by_weekday{};
  for (std::int64_t hour = amounts.first; hour < amounts.end(); ++hour) {
    const HourAmount& amount = amounts.at(hour);
    if (!amount.is_known) continue;
    peak = std::max(peak, amount.value);
    const std::int64_t local = hour + hours_ahead + (kDaysInWeek * kHoursInDay);
    const std::int64_t weekday = ((local / kHoursInDay) + kWeekdayOfEpoch) % kDaysInWeek;
    for (Mean* mean : {&all, &by_hour[local % kHoursInDay], &by_weekday[weekday]})
      *mean = {mean->sum + amount.value, mean->count + 1};
  }
  UseSummary summary{all.value(), all.count > 0 ? peak : NAN};
  std::ranges::transform(by_hour, summary.by_hour.begin(), &Mean::value);
  std::ranges::transform(by_weekday, summary.by_weekday.begin(), &Mean::value);
  return summary;
}

Amounts amounts_in(const Timeline<HourUse>& use, float cpus) {
  Amounts amounts{use.first};
  for (const HourUse& hour : use.values) amounts.values.push_back({hour.mean * cpus, hour.slots > 0});
  return amounts;
}

// As the first week of 1970, in which an hour is its own hour of the week.
Amounts amounts_in(const DemandForecast& forecast, float cpus) {
  Amounts amounts;
  for (std::size_t hour = 0; hour < kHoursInWeek; ++hour)
    amounts.values.push_back({unpack_share(forecast.use[hour]) * cpus, true});
  return amounts;
}

void add_amounts(Amounts& sum, const Amounts& part) {
  for (std::int64_t hour = part.first; hour < part.end(); ++hour) {
    if (part.at(hour).is_known) sum.edit(hour) = {sum.at(hour).value + part.at(hour).value, true};
  }
}

DayPeaks peaks_in(const Profile& profile) {
  DayPeaks peaks;
  for (const DayPeaks& day : profile.days.values)
    peaks = {std::max(peaks.demand, day.demand), std::max(peaks.memory, day.memory)};
  return peaks;
}

double days_in(const Profile& profile) {
  return static_cast<double>(profile.span_in_slots()) / (kSlotsInHour * kHoursInDay);
}

Timestamp last_sample_in(const Profile& profile) { return std::min(profile.measured_until(), unix_time()); }

}  // namespace

Summary summarise(const DemandTracker& tracker, const Fleet& fleet, const Consumer& workload,
                  std::int64_t hours_ahead) {
  const Profile profile = tracker.profile(fleet, {SubjectKind::kWorkload, workload.uuid});
  const Workload size = workload.workload();
  const auto megabytes = static_cast<float>(size.amount(kMemoryMb));
  const DayPeaks peaks = peaks_in(profile);
  const float peak_share = size.may_exceed_claim() ? peaks.demand : std::min(peaks.demand, 1.0F);
  Summary summary{
      summary_over(amounts_in(use_in(profile), profile.size.cpus), peak_share * profile.size.cpus, hours_ahead),
      {},
      days_in(profile)};
  for (const Supply supply : kSupplies) {
    summary.supplies[supply] = summary_over(amounts_in(supply_use_in(profile, supply, megabytes), 1),
                                            supply == kMemorySupply ? peaks.memory * megabytes : 0, hours_ahead);
  }
  summary.last_sample = last_sample_in(profile);
  if (summary.days > 0) {
    summary.source = "samples";
  } else if (const auto forecast = fleet.forecast_of(size)) {
    summary.cores = summary_over(amounts_in(*forecast, size.sampled_cpus()), 0, hours_ahead);
    summary.source = fleet.forecasts().find(workload.uuid) != nullptr ? "node" : "typical";
  }
  return summary;
}

Summary summarise(const DemandTracker& tracker, const Fleet& fleet, const Node& node, std::int64_t hours_ahead) {
  const Profile own = tracker.profile(fleet, {SubjectKind::kNode, node.root().uuid});
  const float cores = shared_cores(node);
  const Unexplained unexplained = unexplained_use(own, cores);
  Amounts wanted = amounts_in(unexplained.of_cores, cores);
  if (wanted.values.empty()) wanted = amounts_in(use_in(own), 0);
  BySupply<Amounts> supplies;
  double days = days_in(own);
  Timestamp last_sample = last_sample_in(own);
  std::vector<Workload> guessed;
  node.consumers.for_each([&](const Uuid& uuid, const Cow<Consumer>& consumer) {
    const float cpus = shared_cpus(node, *consumer);
    if (consumer->constraints().stopped || home_of(fleet, *consumer) != node.id) return;
    const Profile profile = tracker.profile(fleet, {SubjectKind::kWorkload, uuid});
    days = std::max(days, days_in(profile));
    last_sample = std::max(last_sample, last_sample_in(profile));
    for (const Supply supply : kSupplies)
      add_amounts(supplies[supply], amounts_in(supply_use_in(profile, supply, profile.size.memory_mb), 1));
    if (cpus == 0) return;
    profile.span_in_slots() > 0 ? add_amounts(wanted, amounts_in(use_in(profile), profile.size.cpus))
                                : guessed.push_back(consumer->workload());
  });
  for (const Workload& workload : guessed) {
    const auto forecast = fleet.forecast_of(workload);
    for (std::int64_t hour = wanted.first; forecast && hour < wanted.end(); ++hour)
      wanted.edit(hour).value += unpack_share(forecast->use[hour % kHoursInWeek]) * workload.shared_cpus();
  }
  Summary summary{summary_over(wanted, 0, hours_ahead), {}, days, days > 0 ? "samples" : "unknown", last_sample};
  const auto megabytes = static_cast<float>(summed_inventory(node, kMemoryMb).total);
  for (const Supply supply : kSupplies) {
    // What is in use on the node is best known from the node itself.
    const Amounts reported = amounts_in(supply_use_in(own, supply, megabytes), 1);
    summary.supplies[supply] =
        summary_over(std::ranges::any_of(reported.values, &HourAmount::is_known) ? reported : supplies[supply],
                     supply == kMemorySupply ? peaks_in(own).memory * megabytes : 0, hours_ahead);
  }
  return summary;
}

}  // namespace berth::demand
