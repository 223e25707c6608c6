#include "service/answers/period.h"

#include "base/dates.h"
#include "base/error.h"

namespace berth::answers {

Period kept_period(std::optional<Timestamp> from, std::optional<Timestamp> to, Timestamp now, Timestamp usual) {
  const Period kept{((now / kHour) - demand::kHistoryHours) * kHour, now + 1};
  const auto refuse = [&](std::string_view field, Timestamp time, std::string_view fault) {
    invalid("{}: {} {}. berth keeps five weeks of history, which is from {} to {}.", field, iso_time(time), fault,
            iso_time(kept.from), iso_time(now));
  };
  if (from && to && *to <= *from) refuse("to", *to, "is not after from, which is " + iso_time(*from));
  if (from && *from >= kept.to) refuse("from", *from, "is in the future");
  if (to && *to <= kept.from) refuse("to", *to, "is too long ago");
  const Timestamp end = std::min(to.value_or(kept.to), kept.to);
  return {std::max(from.value_or((end - usual) / kHour * kHour), kept.from), end};
}

}  // namespace berth::answers
