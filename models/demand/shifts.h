// The days on which a workload's or a node's use changed for good.
#pragma once

#include <string_view>

#include "models/demand/profile.h"

namespace berth::demand {

struct Shift {
  std::int64_t day = 0;  // The first of the new behaviour, counted from 1970 in UTC.
  std::string_view what;
  float before = 0;  // The means of the stretches on either side.
  float after = 0;
};

// `hourly` is NaN where nothing was measured. Amounts far below `size` are noise.
std::vector<Shift> find_shifts(const Timeline<float>& hourly, std::string_view what, float size);

}  // namespace berth::demand
