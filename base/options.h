// Typed access to the settings of a configuration section, or of one plugin in a chain.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/cause.h"
#include "base/setting.h"

namespace berth {

struct NumberRule {
  double fallback = 0;
  double min = -std::numeric_limits<double>::max();
  double max = std::numeric_limits<double>::max();
};

// The last of repeated keys wins. A bad value throws Error, naming its file and line.
class Options {
 public:
  // `prefix` is what stands before each key in the file, such as "complementarity.".
  explicit Options(std::vector<Setting> settings = {}, std::string prefix = {});

  double number(std::string_view key, const NumberRule& rule);
  std::int64_t integer(std::string_view key, const NumberRule& rule);
  bool flag(std::string_view key, bool fallback);
  // The first choice is the default.
  std::string choice(std::string_view key, std::initializer_list<std::string_view> choices);
  std::string text(std::string_view key, std::string_view fallback = {});
  // Like `text`, but a '#' is part of the value rather than the start of a comment.
  std::string verbatim(std::string_view key);
  // Like `verbatim`, and errors will show *** in its place.
  std::string secret(std::string_view key);
  // Separated by commas or lines.
  std::vector<std::string> list(std::string_view key, std::string_view fallback = {});
  std::vector<double> numbers(std::string_view key);
  bool has(std::string_view key) { return find(key) != nullptr; }

  [[noreturn]] void reject(std::string_view key, std::string_view why, Cause cause = Cause::kOther);
  // Throws if any key was never asked for, naming the nearest one that was.
  void reject_unknown() const;

 private:
  const Setting* find(std::string_view key);

  std::vector<Setting> settings_;
  std::string prefix_;
  std::vector<std::string> asked_;
};

// A number as people type it, with a decimal point or a decimal comma.
std::optional<double> parse_typed_number(std::string text);

}  // namespace berth
