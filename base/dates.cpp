#include "base/dates.h"

#include <date/date.h>

#include <algorithm>
#include <sstream>

#include "base/text.h"

namespace berth {

std::optional<double> parse_iso_time(std::string_view text) {
  // The library would read seconds such as 1e19 or 999999999999, and overflow.
  constexpr std::size_t kMostDigits = 9;
  const std::string written = upper(trim(text));
  const auto is_overlong = [](const std::string& digits) { return digits.size() > kMostDigits; };
  if (written.find_first_not_of("0123456789-+:.TZUC ") != std::string::npos ||
      std::ranges::any_of(split_list(written, "-+:.TZUC "), is_overlong))
    return std::nullopt;
  // The mark at the end makes a format take the whole text or fail.
  std::istringstream input(written + '$');
  for (const char* clock : {"T%T", " %T", "T%R", " %R", ""}) {
    for (const char* zone : {"", " Z", " %Ez", " %z", " UTC"}) {
      date::fields<std::chrono::nanoseconds> parts;
      std::chrono::minutes offset{};
      input.clear();
      input.seekg(0);
      date::from_stream(input, (std::string("%F") + clock + zone + '$').c_str(), parts,
                        static_cast<std::string*>(nullptr), &offset);
      if (input.fail() || input.peek() != EOF || !parts.ymd.ok() || !parts.tod.in_conventional_range()) continue;
      using Seconds = std::chrono::duration<double>;
      return (Seconds(date::sys_days(parts.ymd).time_since_epoch()) - offset + Seconds(parts.tod.to_duration()))
          .count();
    }
  }
  return std::nullopt;
}

std::string iso_date(Timestamp time) { return date::format("%F", date::sys_seconds(std::chrono::seconds(time))); }

const std::string& http_date(Timestamp time) {
  // Every response has a date, and most have the same as the one before.
  thread_local std::optional<Timestamp> formatted;
  thread_local std::string text;
  if (formatted != time) text = date::format("%a, %d %b %Y %T GMT", date::sys_seconds(std::chrono::seconds(time)));
  formatted = time;
  return text;
}

}  // namespace berth
