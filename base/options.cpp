#include "base/options.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/secrecy.h"
#include "base/text.h"

namespace berth {
namespace {

std::string_view without_comment(std::string_view line) {
  for (std::size_t at = 0; at < line.size(); ++at) {
    const bool after_blank = at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t';
    if (after_blank && (line[at] == '#' || line[at] == ';')) return trim(line.substr(0, at));
  }
  return line;
}

}  // namespace

std::optional<double> parse_typed_number(std::string text) {
  // "16,384" could be sixteen thousand or sixteen, so it is neither.
  const auto comma = text.find(',');
  const bool could_be_grouped = comma != std::string::npos && text.size() - comma == 4 && !text.starts_with('0');
  if (comma != std::string::npos && !could_be_grouped) text[comma] = '.';
  return parse_number(text);
}

Options::Options(std::vector<Setting> settings, std::string prefix)
    : settings_(std::move(settings)), prefix_(std::move(prefix)) {}

const Setting* Options::find(std::string_view key) {
  const std::string& whole = asked_.emplace_back(prefix_ + std::string(key));
  const auto found = std::ranges::find(settings_.rbegin(), settings_.rend(), whole, &Setting::key);
  return found == settings_.rend() ? nullptr : &*found;
}

std::string Options::secret(std::string_view key) {
  std::string value = verbatim(key);
  declare_secret(value);
  return value;
}

std::string Options::verbatim(std::string_view key) {
  const Setting* setting = find(key);
  return setting != nullptr ? setting->value : "";
}

std::string Options::text(std::string_view key, std::string_view fallback) {
  const Setting* setting = find(key);
  if (setting == nullptr) return std::string(fallback);
  std::vector<std::string> lines;
  for (const auto line : split(setting->value, '\n')) lines.emplace_back(without_comment(line));
  return std::string(trim(join(lines, "\n")));
}

std::vector<std::string> Options::list(std::string_view key, std::string_view fallback) {
  return split_list(text(key, fallback));
}

double Options::number(std::string_view key, const NumberRule& rule) {
  if (!has(key)) return rule.fallback;
  const auto value = parse_typed_number(text(key));
  if (!value) reject(key, fmt::format("{} is not a number; write it like 1500 or 1.5", quote(text(key))));
  if (*value < rule.min) reject(key, fmt::format("{} is below the minimum, {}", *value, rule.min));
  if (*value > rule.max) reject(key, fmt::format("{} is above the maximum, {}", *value, rule.max));
  return *value;
}

std::int64_t Options::integer(std::string_view key, const NumberRule& rule) {
  constexpr double kExact = 1e15;
  const double value = number(key, {rule.fallback, std::max(rule.min, -kExact), std::min(rule.max, kExact)});
  if (value != std::floor(value)) reject(key, fmt::format("{} is not a whole number", value));
  return static_cast<std::int64_t>(value);
}

std::vector<double> Options::numbers(std::string_view key) {
  std::vector<double> values;
  for (const auto& item : split_list(text(key), " \t\n")) {
    // "1,05, 1,17" has decimal commas; "1.05,1.17" has none.
    const auto whole = parse_typed_number(item.substr(0, item.find_last_not_of(",;") + 1));
    for (const auto& piece : whole ? std::vector<std::string>{""} : split_list(item, ",;")) {
      const auto value = whole ? whole : parse_number(piece);
      if (!value) reject(key, fmt::format("{} is not a number", quote(piece)));
      values.push_back(*value);
    }
  }
  return values;
}

bool Options::flag(std::string_view key, bool fallback) {
  if (!has(key)) return fallback;
  const auto value = parse_boolean(text(key));
  if (!value) reject(key, fmt::format("{} is neither true nor false", quote(text(key))));
  return *value;
}

std::string Options::choice(std::string_view key, std::initializer_list<std::string_view> choices) {
  std::string value = lower(text(key, *choices.begin()));
  if (std::ranges::find(choices, value) != choices.end()) return value;
  const std::vector<std::string> valid(choices.begin(), choices.end());
  reject(key, fmt::format("{} is not one of {}{}", quote(value), join(valid), suggestion(value, valid)));
}

void Options::reject(std::string_view key, std::string_view why, Cause cause) {
  const Setting* setting = find(key);
  fail(Fault::kInvalid, cause, "{}{}{}: {}", setting != nullptr ? setting->place + ": " : "", prefix_, key, why);
}

void Options::reject_unknown() const {
  for (const auto& setting : settings_) {
    if (std::ranges::find(asked_, setting.key) == asked_.end()) {
      invalid("{}: unknown option {}{}", setting.place, quote(setting.key), suggestion(setting.key, asked_));
    }
  }
}

}  // namespace berth
