// Where use is heading.
#pragma once

#include <optional>
#include <span>

namespace berth {

inline constexpr double kLeastTrendDays = 7;

struct DailyUse {
  double day = 0;
  double used = 0;
};

// Growth a day, and the ends of its 90% interval.
struct Trend {
  double per_day = 0;
  double low = 0;
  double high = 0;
};

// Use wanders rather than returning to a line, so it is taken as a random walk with drift: a fitted line would claim
// far too narrow a range. Nothing if the points, which rise in time, are too few.
std::optional<Trend> find_trend(std::span<const DailyUse> points);

}  // namespace berth
