// Dates and times as text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/timestamp.h"

namespace berth {

// ISO 8601, from a bare date to 2026-01-02T03:04:05.5+01:00, as Unix time. With no zone it is UTC.
std::optional<double> parse_iso_time(std::string_view text);

// Like "2026-01-02", in UTC.
std::string iso_date(Timestamp time);

// In the largest unit of which it has two, such as "21 days" or "90 seconds".
std::string span_in_words(Timestamp seconds);

// Like "Fri, 02 Jan 2026 03:04:05 GMT". The result lasts until this thread's next call.
const std::string& http_date(Timestamp time);

}  // namespace berth
