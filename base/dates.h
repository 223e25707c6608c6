// Dates and times as text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/timestamp.h"

namespace date {
class time_zone;
}  // namespace date

namespace berth {

// A zone of the system's IANA database; UTC by default.
class TimeZone {
 public:
  TimeZone() = default;
  // Such as Europe/Berlin. Throws Error if there is none of that name.
  explicit TimeZone(std::string_view name);

  // A local time counts seconds as if its zone were UTC. One that comes twice, as summer time ends, is the first.
  [[nodiscard]] double from_local(double local) const;
  [[nodiscard]] Timestamp to_local(Timestamp time) const;

 private:
  const date::time_zone* zone_ = nullptr;
};

// ISO 8601, from a bare date to 2026-01-02T03:04:05.5+01:00, as Unix time. With no offset it is in `zone`.
std::optional<double> parse_iso_time(std::string_view text, const TimeZone& zone = {});

// Like "2026-01-02", in UTC.
std::string iso_date(Timestamp time);
// Like "2026-01-02T03:04:05Z".
std::string iso_time(Timestamp time);

// In the largest unit of which it has two, such as "21 days" or "90 seconds".
std::string span_in_words(Timestamp seconds);

// Like "Fri, 02 Jan 2026 03:04:05 GMT". The result lasts until this thread's next call.
const std::string& http_date(Timestamp time);

}  // namespace berth
