#include "base/dates.h"

#include <date/date.h>

#include <algorithm>
#include <sstream>

#include "base/text.h"

namespace berth {
namespace {

// The library overflows on seconds of many digits, and on a minus that two digits of an offset do not follow.
bool would_overflow(std::string_view text) {
  constexpr std::size_t kMostDigits = 9;
  int dashes = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view next = text.substr(at + 1, kMostDigits + 1);
    const std::size_t digits = std::min(next.find_first_not_of("0123456789"), next.size());
    dashes += text[at] == '-' ? 1 : 0;
    if ((text[at] == ':' && digits > kMostDigits) || (text[at] == '-' && dashes > 2 && digits < 2)) return true;
  }
  return false;
}

}  // namespace

std::optional<double> parse_iso_time(std::string_view text) {
  const std::string written = upper(trim(text));
  if (would_overflow(written)) return std::nullopt;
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

std::string span_in_words(Timestamp seconds) {
  for (const auto& [length, unit] : {std::pair(86'400, "days"), std::pair(3600, "hours"), std::pair(60, "minutes")}) {
    if (seconds / length >= 2) return fmt::format("{} {}", seconds / length, unit);
  }
  return fmt::format("{} second{}", seconds, seconds == 1 ? "" : "s");
}

const std::string& http_date(Timestamp time) {
  // Every response has a date, and most have the same as the one before.
  thread_local std::optional<Timestamp> formatted;
  thread_local std::string text;
  if (formatted != time) text = date::format("%a, %d %b %Y %T GMT", date::sys_seconds(std::chrono::seconds(time)));
  formatted = time;
  return text;
}

}  // namespace berth
