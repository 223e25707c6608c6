#include "models/demand/shifts.h"

#include <numeric>

#include "core/metric_names.h"
#include "models/iada/change_points.h"

namespace berth::demand {
namespace {

constexpr float kLeastScale = 0.1F;  // Of the size.
constexpr float kLeastShift = 0.25F;

}  // namespace

std::vector<Shift> find_shifts(const Timeline<float>& hourly, std::string_view what, float size) {
  Series days{{std::string(kCpuMetric)}};
  for (std::int64_t day = hourly.first / kHoursInDay; day * kHoursInDay < hourly.end(); ++day) {
    float sum = 0;
    std::int64_t hours = 0;
    for (auto hour = std::max(day * kHoursInDay, hourly.first); hour < std::min((day + 1) * kHoursInDay, hourly.end());
         ++hour) {
      if (std::isnan(hourly.at(hour))) continue;
      sum += hourly.at(hour);
      ++hours;
    }
    if (2 * hours >= kHoursInDay) days.append(static_cast<double>(day), std::array{sum / static_cast<float>(hours)});
  }
  if (days.rows() < 2 * iada::kShortestInterval || !(size > 0)) return {};
  // The search for change points works in per cent.
  const float scale = std::max(std::ranges::max(days.values), kLeastScale * size);
  for (float& value : days.values) value *= 100 / scale;
  std::vector<std::size_t> bounds = iada::find_changes(days).rows;
  bounds.insert(bounds.begin(), 0);
  bounds.push_back(days.rows());
  const auto mean_of = [&](std::size_t stretch) {
    const auto values = std::span(days.values).subspan(bounds[stretch], bounds[stretch + 1] - bounds[stretch]);
    return scale / 100 * std::reduce(values.begin(), values.end()) / static_cast<float>(values.size());
  };
  std::vector<Shift> shifts;
  for (std::size_t at = 1; at + 1 < bounds.size(); ++at) {
    const Shift shift{static_cast<std::int64_t>(days.times[bounds[at]]), what, mean_of(at - 1), mean_of(at)};
    if (std::abs(shift.after - shift.before) >= kLeastShift * scale) shifts.push_back(shift);
  }
  return shifts;
}

}  // namespace berth::demand
