#pragma once

#include "models/iada/components.h"

namespace berth::iada {

// A coordinate that is NaN in either is left out.
double squared_distance(std::span<const double> a, std::span<const double> b);

struct Nearest {
  std::size_t row = 0;
  double squared_distance = 0;
};
Nearest nearest(const Points& centres, std::span<const double> point);

// Up to `count` centres, by Lloyd's algorithm from a farthest-first start: the same points give the same centres.
Points kmeans(const Points& points, std::size_t count);

}  // namespace berth::iada
