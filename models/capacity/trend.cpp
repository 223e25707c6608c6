#include "models/capacity/trend.h"

#include <cmath>

namespace berth {

std::optional<Trend> find_trend(std::span<const DailyUse> points) {
  constexpr std::size_t kFewestPoints = 5;
  if (points.size() < kFewestPoints || points.back().day - points.front().day < kLeastTrendDays) return std::nullopt;
  const double days = points.back().day - points.front().day;
  const double drift = (points.back().used - points.front().used) / days;
  double squares = 0;
  for (std::size_t at = 1; at < points.size(); ++at) {
    const double gap = points[at].day - points[at - 1].day;
    squares += std::pow(points[at].used - points[at - 1].used - (drift * gap), 2) / gap;
  }
  const auto freedom = static_cast<double>(points.size() - 2);
  // Student's t at 95%, by its series in 1 / freedom.
  const double t = 1.645 + (1.524 / freedom) + (1.42 / (freedom * freedom));
  const double margin = t * std::sqrt(squares / freedom / days);
  return Trend{drift, drift - margin, drift + margin};
}

}  // namespace berth
