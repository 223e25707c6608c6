// The log, on standard error. Safe on any thread.
#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace berth {

enum class LogLevel : std::uint8_t { kInfo, kWarning, kError };

void set_log_level(LogLevel least);
bool is_logged(LogLevel level);
// Control characters are escaped, so nobody's text can forge a line.
void write_log(LogLevel level, std::string_view line);

// While one lives, its thread's lines are held back, to leave in one write when it ends.
class LogBatch {
 public:
  LogBatch();
  ~LogBatch();
  LogBatch(const LogBatch&) = delete;
  LogBatch& operator=(const LogBatch&) = delete;

  // Calls `next`, which must not throw, once this thread's lines so far are written: at once, outside a batch.
  static void then(std::function<void()> next);
  // For whole, formatted lines.
  static void write(std::string_view lines);

 private:
  LogBatch* outer_;
  std::string lines_;
  std::vector<std::function<void()>> waiting_;
};

template <typename... Args>
void log(LogLevel level, fmt::format_string<Args...> line, Args&&... args) {
  if (is_logged(level)) write_log(level, fmt::format(line, std::forward<Args>(args)...));
}

}  // namespace berth
