#include "models/iada/kmeans.h"

#include <cmath>

namespace berth::iada {
namespace {

constexpr int kMaxRounds = 50;

Points farthest_first(const Points& points, std::size_t count) {
  Points centres{points.width};
  for (Nearest next{0, 1}; centres.rows() < count && next.squared_distance > 0;) {
    centres.values.insert(centres.values.end(), points.row(next.row).begin(), points.row(next.row).end());
    next = {};
    for (std::size_t row = 0; row < points.rows(); ++row) {
      const double distance = nearest(centres, points.row(row)).squared_distance;
      if (distance > next.squared_distance) next = {row, distance};
    }
  }
  return centres;
}

}  // namespace

double squared_distance(std::span<const double> a, std::span<const double> b) {
  double sum = 0;
  for (std::size_t at = 0; at < a.size(); ++at) {
    const double gap = a[at] - b[at];
    if (!std::isnan(gap)) sum += gap * gap;
  }
  return sum;
}

Nearest nearest(const Points& centres, std::span<const double> point) {
  Nearest best{0, INFINITY};
  for (std::size_t row = 0, rows = centres.rows(); row < rows; ++row) {
    const double distance = squared_distance(centres.row(row), point);
    if (distance < best.squared_distance) best = {row, distance};
  }
  return best;
}

Points kmeans(const Points& points, std::size_t count) {
  if (points.rows() == 0) return points;
  Points centres = farthest_first(points, count);
  for (int round = 0; round < kMaxRounds; ++round) {
    Points moved = centres;
    std::vector<double> members(centres.rows());
    for (std::size_t row = 0; row < points.rows(); ++row) {
      const std::size_t centre = nearest(centres, points.row(row)).row;
      ++members[centre];
      for (std::size_t at = 0; at < points.width; ++at) {
        double& mean = moved.values[(centre * points.width) + at];
        mean += (points.row(row)[at] - mean) / members[centre];
      }
    }
    if (moved.values == centres.values) break;
    centres = std::move(moved);
  }
  return centres;
}

}  // namespace berth::iada
