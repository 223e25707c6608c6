#include "sim/boost/data_centre.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <random>

namespace berth::sim {
namespace {

constexpr double kHourSeconds = 3600;
// The rate of arrivals in each hour of the day, from the authors' simulator.
constexpr std::array kHourlyRates{0.7, 0.5, 0.4, 0.5, 0.5, 0.5, 0.4, 0.4, 0.4, 2.6, 1.8, 0.7,
                                  0.4, 1.8, 2.1, 2.5, 0.7, 0.4, 0.7, 1.8, 2.1, 1.6, 1.7, 0.9};

// Moves a time within its day, so that even arrivals come at the hourly rates and as many come each day.
double by_hourly_rates(double time) {
  const double day_seconds = kHourSeconds * kHourlyRates.size();
  const double days = std::floor(time / day_seconds);
  double left = ((time / day_seconds) - days) * std::reduce(kHourlyRates.begin(), kHourlyRates.end());
  double hours = 0;
  for (const double rate : kHourlyRates) {
    hours += std::clamp(left / rate, 0.0, 1.0);
    left -= rate;
  }
  return (days * day_seconds) + (hours * kHourSeconds);
}

}  // namespace

std::vector<JobArrival> draw_jobs(const DataCentre& centre, double mean_batch_gap_s, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto exponential = [&](double mean) { return std::exponential_distribution(1 / mean)(random); };
  std::vector<JobArrival> jobs;
  for (const bool is_batch : {true, false}) {
    const JobKind& kind = is_batch ? centre.batch : centre.service;
    // At this shape the mean is twice the scale.
    std::weibull_distribution gap(0.5, (is_batch ? 1 : 10) * mean_batch_gap_s / 2);
    double time = gap(random);
    while (time < centre.duration_s) {
      const int tasks = std::max(static_cast<int>(std::lround(exponential(kind.mean_tasks))), 1);
      jobs.push_back(
          {centre.day_and_night ? by_hourly_rates(time) : time, is_batch, tasks, exponential(kind.mean_duration_s)});
      time += gap(random);
    }
  }
  std::ranges::sort(jobs, {}, &JobArrival::time);
  return jobs;
}

}  // namespace berth::sim
