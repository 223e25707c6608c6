#include "core/demand.h"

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

const Cow<DemandForecast>& TypicalDemand::like(const Symbol& workload_class, const Symbol& project,
                                               std::int64_t vcpus) const {
  if (const auto found = by_class.find(workload_class); found != by_class.end()) return found->second;
  if (const auto found = by_project.find(project); found != by_project.end()) {
    const auto sized = by_project_and_size.find({project, vcpus});
    return sized != by_project_and_size.end() ? sized->second : found->second;
  }
  const auto above = by_size.lower_bound(vcpus);
  if (above == by_size.begin()) return above->second;
  const auto below = std::prev(above);
  return above == by_size.end() || vcpus - below->first < above->first - vcpus ? below->second : above->second;
}

void Runnable::add(const DemandForecast& forecast, float cpus, float sign) {
  if (cpus <= 0) return;
  add_threads(*this, forecast, cpus, std::ceil(cpus), sign);
  average += sign * rounded_term(cpus * forecast.mean_use);
  threads += sign * std::ceil(cpus);
}

}  // namespace berth
