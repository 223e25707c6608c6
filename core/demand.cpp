#include "core/demand.h"

#include <utility>

#include "core/column.h"

namespace berth {
namespace {

// To a multiple of 2^-12, of which a float holds every sum up to 4,096.
inline float rounded_term(float value) {
  constexpr float kShift = 2048;
  return (value + kShift) - kShift;
}

// Each of n threads is runnable with probability p, which itself varies: the variance is np(1 - p) + n(n - 1)Var(p).
BERTH_VECTORISED void add_threads(Runnable& __restrict sum, const DemandForecast& __restrict forecast, float cpus,
                                  float threads, float sign) {
  const float fill = cpus / threads;
  const float pairs = threads * (threads - 1) * fill * fill;
  for (std::size_t hour = 0; hour < kForecastHours; ++hour) {
    const float busy = fill * unpack_share(forecast.use[hour]);
    sum.mean[hour] += sign * rounded_term(threads * busy);
    sum.variance[hour] +=
        sign * rounded_term((threads * busy * (1 - busy)) + (pairs * unpack_share(forecast.variance[hour])));
  }
}

}  // namespace

Cow<DemandForecast> resized(Cow<DemandForecast> forecast, float claimed_cpus) {
  const float cpus = forecast->cpus_with(claimed_cpus);
  if (forecast->cpus == 0 || forecast->cpus == cpus || cpus <= 0) return forecast;
  DemandForecast& edited = forecast.edit();
  const float factor = std::exchange(edited.cpus, cpus) / cpus;
  for (std::size_t hour = 0; hour < kForecastHours; ++hour) {
    const float use = std::min(factor * unpack_share(edited.use[hour]), 1.0F);
    edited.use[hour] = pack_share(use);
    edited.variance[hour] =
        pack_share(std::min(factor * factor * unpack_share(edited.variance[hour]), use * (1 - use)));
  }
  edited.mean_use = std::min(factor * edited.mean_use, 1.0F);
  return forecast;
}

int Likeness::step_of(std::int64_t memory_mb) {
  return 1 + static_cast<int>(std::lround(2 * std::log2(static_cast<double>(std::max<std::int64_t>(memory_mb, 1)))));
}

std::array<Likeness, 5> Likeness::groups() const {
  const Likeness flavor{.vcpus = vcpus, .memory_step = memory_step};
  if (project.empty()) return {{{workload_class}, {}, {}, {}, flavor}};
  return {{{workload_class}, {{}, project, vcpus, memory_step}, {{}, project, vcpus}, {{}, project}, flavor}};
}

const Cow<DemandForecast>& TypicalDemand::like(const Likeness& workload) const {
  for (const Likeness& group : workload.groups()) {
    if (const auto found = by_group.find(group); found != by_group.end()) return found->second;
  }
  const std::int64_t vcpus = workload.vcpus;
  const auto above = by_vcpus.lower_bound(vcpus);
  if (above == by_vcpus.begin()) return above->second;
  const auto below = std::prev(above);
  return above == by_vcpus.end() || vcpus - below->first < above->first - vcpus ? below->second : above->second;
}

void Runnable::add(const DemandForecast& forecast, float cpus, float sign) {
  if (cpus <= 0) return;
  add_threads(*this, forecast, cpus, std::ceil(cpus), sign);
  average += sign * rounded_term(cpus * forecast.mean_use);
  threads += sign * std::ceil(cpus);
}

}  // namespace berth
