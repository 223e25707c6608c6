// The log, on standard error. Safe on any thread.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string_view>

namespace berth {

enum class LogLevel : std::uint8_t { kInfo, kWarning, kError };

void set_log_level(LogLevel least);
bool is_logged(LogLevel level);
// Control characters are escaped, so nobody's text can forge a line.
void write_log(LogLevel level, std::string_view line);

template <typename... Args>
void log(LogLevel level, fmt::format_string<Args...> line, Args&&... args) {
  if (is_logged(level)) write_log(level, fmt::format(line, std::forward<Args>(args)...));
}

}  // namespace berth
