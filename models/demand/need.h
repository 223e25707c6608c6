// The size that a workload's history calls for.
#pragma once

#include "core/demand.h"
#include "models/demand/profile.h"

namespace berth::demand {

// A whole week must have been seen, or a weekly job could be missed.
inline constexpr std::int64_t kDaysForNeed = 7;

// Not known with less history than that.
SizeNeed need_in(const Profile& profile);

}  // namespace berth::demand
