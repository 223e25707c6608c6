#include "base/dates.h"

#include <date/tz.h>

#include <algorithm>
#include <regex>

#include "base/error.h"
#include "base/text.h"

namespace berth {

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
  // The date library's own parser overflows on malformed offsets and on long runs of digits.
  static const std::regex pattern(R"((\d{4})(?:-(\d\d?)-(\d\d?)|(\d\d)(\d\d)))"
                                  R"((?:(?:T| {1,8})(\d\d?(?=:)|\d\d)(?=:|\d\d):?(\d\d|\d(?!\d)))"
                                  R"((?:(?=:|\d\d):?(\d\d?(?:\.\d{1,30})?))?)?)"
                                  R"( {0,8}(Z|UTC|([+-])(\d\d|\d(?!\d))(?::?(\d\d))?)?)",
                                  std::regex::icase);
  enum Part {
    kYear = 1,
    kMonth,
    kDay,
    kBasicMonth,
    kBasicDay,
    kHour,
    kMinute,
    kSecond,
    kOffset,
    kSign,
    kHours,
    kMinutes
  };
  text = trim(text);
  std::match_results<std::string_view::const_iterator> parts;
  if (!std::regex_match(text.begin(), text.end(), parts, pattern)) return std::nullopt;
  const auto number = [&](Part part) { return parse_number({parts[part].first, parts[part].second}).value_or(0); };
  const auto day = std::chrono::year(static_cast<int>(number(kYear))) /
                   static_cast<int>(number(kMonth) + number(kBasicMonth)) /
                   static_cast<int>(number(kDay) + number(kBasicDay));
  if (!day.ok() || std::max(number(kHour), number(kHours)) >= 24 ||
      std::max({number(kMinute), number(kSecond), number(kMinutes)}) >= 60) {
    return std::nullopt;
  }
  const double midnight = std::chrono::duration<double>(std::chrono::sys_days(day).time_since_epoch()).count();
  const double time = midnight + (number(kHour) * 3600) + (number(kMinute) * 60) + number(kSecond);
  const double ahead = (number(kHours) * 3600) + (number(kMinutes) * 60);
  return parts[kOffset].matched ? time - (parts[kSign] == "-" ? -ahead : ahead) : zone.from_local(time);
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
