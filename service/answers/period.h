// A stretch of the time that profiles cover.
#pragma once

#include <optional>

#include "base/timestamp.h"
#include "models/demand/profile.h"

namespace berth::answers {

inline constexpr Timestamp kHour = 3600;
inline constexpr Timestamp kDay = 24 * kHour;

struct Period {
  Timestamp from = 0;
  Timestamp to = 0;  // Not included.

  [[nodiscard]] bool holds(Timestamp time) const { return time >= from && time < to; }
  [[nodiscard]] std::int64_t first_hour() const { return from / kHour; }
  [[nodiscard]] std::int64_t end_hour() const { return (to + kHour - 1) / kHour; }
};

// The part that is kept. Without `from` it is as long as `usual`. Throws Error if it is reversed, or if no part is.
Period kept_period(std::optional<Timestamp> from, std::optional<Timestamp> to, Timestamp now,
                   Timestamp usual = demand::kHistoryHours * kHour);

}  // namespace berth::answers
