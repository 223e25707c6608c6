// The one exception that berth throws on purpose: input that it refuses, or machinery that it cannot reach.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

#include "base/cause.h"

namespace berth {

enum class Fault : std::uint8_t {
  kInvalid,
  kUnauthenticated,
  kForbidden,
  kNotFound,
  kConflict,
  kTooLarge,
  kUnavailable,
};

// `what()` is written for the user: it names the field, line or thing at fault.
class Error : public std::runtime_error {
 public:
  Error(Fault fault, const std::string& detail, std::string code = {})
      : std::runtime_error(detail), fault_(fault), code_(std::move(code)) {}
  Error(Fault fault, Cause cause, const std::string& detail)
      : std::runtime_error(detail), fault_(fault), cause_(cause) {}

  [[nodiscard]] Fault fault() const { return fault_; }
  // A name that programs can branch on, or empty for the fault's general one.
  [[nodiscard]] const std::string& code() const { return code_; }
  [[nodiscard]] Cause cause() const { return cause_; }

 private:
  Fault fault_;
  Cause cause_ = Cause::kOther;
  std::string code_;
};

template <typename... Args>
[[noreturn]] void fail(Fault fault, fmt::format_string<Args...> detail, Args&&... args) {
  throw Error(fault, fmt::format(detail, std::forward<Args>(args)...));
}

template <typename... Args>
[[noreturn]] void fail(Fault fault, Cause cause, fmt::format_string<Args...> detail, Args&&... args) {
  throw Error(fault, cause, fmt::format(detail, std::forward<Args>(args)...));
}

template <typename... Args>
[[noreturn]] void invalid(fmt::format_string<Args...> detail, Args&&... args) {
  fail(Fault::kInvalid, detail, std::forward<Args>(args)...);
}

}  // namespace berth
