#pragma once

#include <functional>
#include <optional>

#include "base/error.h"

namespace berth {

// Nothing if the action succeeds.
inline std::optional<Error> error_from(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error;
  }
  return std::nullopt;
}

inline std::optional<Fault> fault_from(const std::function<void()>& action) {
  const auto error = error_from(action);
  return error ? std::optional(error->fault()) : std::nullopt;
}

}  // namespace berth
