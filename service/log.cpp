#include "service/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <algorithm>

namespace berth {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("berth", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern("%Y-%m-%dT%H:%M:%S.%eZ %l %v", spdlog::pattern_time_type::utc);
    return made;
  }();
  return instance;
}

spdlog::level::level_enum spdlog_level(LogLevel level) {
  if (level == LogLevel::kInfo) return spdlog::level::info;
  return level == LogLevel::kWarning ? spdlog::level::warn : spdlog::level::err;
}

bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7f'; }

}  // namespace

void set_log_level(LogLevel least) { logger().set_level(spdlog_level(least)); }

bool is_logged(LogLevel level) { return logger().should_log(spdlog_level(level)); }

void write_log(LogLevel level, std::string_view line) {
  std::string escaped;
  if (std::ranges::any_of(line, is_control)) {
    for (const char c : line) escaped += is_control(c) ? fmt::format("\\x{:02x}", c) : std::string(1, c);
    line = escaped;
  }
  logger().log(spdlog::source_loc(), spdlog_level(level), spdlog::string_view_t(line.data(), line.size()));
}

}  // namespace berth
