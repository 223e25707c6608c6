#include "sim/estimate.h"

#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace berth::sim {

Estimate estimate(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  double squares = 0;
  for (const double value : values) mean += value / count;
  for (const double value : values) squares += std::pow(value - mean, 2);
  if (count < 2) return {mean};
  const double error = std::sqrt(squares / (count * (count - 1)));
  return {mean, quantile(boost::math::students_t(count - 1), 0.975) * error, error};
}

Estimate percent_lower(const std::vector<double>& ours, const std::vector<double>& theirs) {
  const double base = estimate(theirs).mean;
  std::vector<double> gains(ours.size());
  std::ranges::transform(theirs, ours, gains.begin(),
                         [&](double their, double our) { return 100 * (their - our) / base; });
  return estimate(gains);
}

}  // namespace berth::sim
