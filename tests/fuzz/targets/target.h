// What fuzz targets share. A target may throw Error, which is a refusal. Any other exception is a finding.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "base/error.h"

namespace berth::fuzz {

using Target = void (*)(std::string_view input);

void ini(std::string_view input);
void csv(std::string_view input);
void query(std::string_view input);
void policy(std::string_view input);
void model(std::string_view input);
void quantity(std::string_view input);
void workbook(std::string_view input);
void others(std::string_view input);

inline void require(bool holds, std::string_view property) {
  if (holds) return;
  fmt::print(stderr, "This does not hold: {}\n", property);
  std::abort();
}

// Nothing if `read` refuses its input.
template <typename Read>
auto unless_refused(const Read& read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const Error& error) {
    require(*error.what() != '\0', "a refusal says why");
    return std::nullopt;
  }
}

// For input that the target made itself, and knows to be good.
template <typename Read>
auto accepted(const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    require(false, fmt::format("good input is accepted ({})", error.what()));
    throw;
  }
}

// Takes the text before the first `mark` off `input`.
inline std::string_view take_until(std::string_view& input, char mark) {
  const std::string_view taken = input.substr(0, input.find(mark));
  input.remove_prefix(std::min(taken.size() + 1, input.size()));
  return taken;
}

// The first byte picks one of `parts`, which gets the rest: 'a' the first, 'b' the second.
inline void pick(std::string_view input, std::initializer_list<Target> parts) {
  if (!input.empty()) parts.begin()[static_cast<unsigned char>(input[0] - 'a') % parts.size()](input.substr(1));
}

}  // namespace berth::fuzz
