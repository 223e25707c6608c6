#include "base/dates.h"

#include <date/tz.h>

#include <algorithm>
#include <sstream>

#include "base/error.h"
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
    const bool begins_whole = text[at] != '.' && (at == 0 || std::isdigit(static_cast<unsigned char>(text[at])) == 0);
    if ((begins_whole && digits > kMostDigits) || (text[at] == '-' && dashes > 2 && digits < 2)) return true;
  }
  return false;
}

}  // namespace

TimeZone::TimeZone(std::string_view name) {
  if (equal_ignoring_case(name, "UTC")) return;
  std::vector<std::string> names;
  for (const date::time_zone& zone : date::get_tzdb().zones) {
    if (equal_ignoring_case(names.emplace_back(zone.name()), name)) zone_ = &zone;
  }
  if (zone_ == nullptr) invalid("{} is no time zone, such as Europe/Berlin{}", quote(name), suggestion(name, names));
}

double TimeZone::from_local(double local) const {
  if (zone_ == nullptr) return local;
  const date::local_seconds whole{std::chrono::seconds(static_cast<Timestamp>(local))};
  return local - static_cast<double>(zone_->get_info(whole).first.offset.count());
}

Timestamp TimeZone::to_local(Timestamp time) const {
  return zone_ == nullptr ? time : time + zone_->get_info(date::sys_seconds(std::chrono::seconds(time))).offset.count();
}

std::optional<double> parse_iso_time(std::string_view text, const TimeZone& zone) {
  std::string written = upper(trim(text));
  if (would_overflow(written)) return std::nullopt;
  const std::size_t clock_at = std::min(written.find_first_of("T Z+U"), written.size());
  const std::size_t offset_at = std::min(written.find_first_of("Z+-U", clock_at), written.size());
  const std::string offset = written.substr(offset_at);
  const std::string_view clock = trim(std::string_view(written).substr(clock_at, offset_at - clock_at));
  const bool is_basic = written.find('-') >= clock_at;
  std::string format = is_basic ? "%4Y%2m%2d" : "%F";
  if (!clock.empty()) {
    const bool has_seconds = is_basic ? clock.size() > 5 : std::ranges::count(clock, ':') == 2;
    format += written[clock_at] + std::string(is_basic ? "%2H%2M" : "%R") +
              (!has_seconds ? ""
               : is_basic   ? "%S"
                            : ":%S");
  }
  format += offset == "Z" || offset == "UTC" ? ' ' + offset : offset.empty() ? "" : offset.size() > 5 ? " %Ez" : " %z";
  // The mark at the end makes the format take the whole text or fail.
  std::istringstream input(written + '$');
  date::fields<std::chrono::nanoseconds> parts;
  std::chrono::minutes ahead{};
  date::from_stream(input, (format + '$').c_str(), parts, static_cast<std::string*>(nullptr), &ahead);
  if (input.fail() || input.peek() != EOF || !parts.ymd.ok() || !parts.tod.in_conventional_range()) return std::nullopt;
  using Seconds = std::chrono::duration<double>;
  const double time =
      (Seconds(date::sys_days(parts.ymd).time_since_epoch()) - ahead + Seconds(parts.tod.to_duration())).count();
  return offset.empty() ? zone.from_local(time) : time;
}

std::string iso_date(Timestamp time) { return date::format("%F", date::sys_seconds(std::chrono::seconds(time))); }
std::string iso_time(Timestamp time) { return date::format("%FT%TZ", date::sys_seconds(std::chrono::seconds(time))); }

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
