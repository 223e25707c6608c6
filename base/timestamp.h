#pragma once

#include <cstdint>

namespace berth {

// Seconds since 1970, in UTC.
using Timestamp = std::int64_t;

}  // namespace berth
