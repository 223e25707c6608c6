// Bayesian online change point detection (Adams and MacKay, 2007), in the form that keeps the likeliest history.
#pragma once

#include "models/iada/components.h"

namespace berth::iada {

inline constexpr std::size_t kMaxChannels = 16;

// The first row of each run in the likeliest division of the points, starting with 0. The points are centred, have at
// most kMaxChannels coordinates, and are scaled so that noise below 1 means nothing. Each costs the same to take in.
std::vector<std::size_t> likeliest_runs(const Points& points);

}  // namespace berth::iada
