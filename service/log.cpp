#include "service/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <utility>

namespace berth {
namespace {

thread_local LogBatch* open_batch = nullptr;

class BatchingSink final : public spdlog::sinks::base_sink<std::mutex> {
 protected:
  void sink_it_(const spdlog::details::log_msg& message) override {
    spdlog::memory_buf_t line;
    formatter_->format(message, line);
    LogBatch::write({line.data(), line.size()});
  }
  void flush_() override {}
};

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("berth", std::make_shared<BatchingSink>());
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

LogBatch::LogBatch() : outer_(std::exchange(open_batch, this)) {}

LogBatch::~LogBatch() {
  open_batch = outer_;
  if (!lines_.empty()) write(lines_);
  for (auto& next : waiting_) then(std::move(next));
}

void LogBatch::then(std::function<void()> next) {
  open_batch != nullptr ? open_batch->waiting_.push_back(std::move(next)) : next();
}

void LogBatch::write(std::string_view lines) {
  if (open_batch != nullptr) {
    open_batch->lines_ += lines;
  } else {
    std::fwrite(lines.data(), 1, lines.size(), stderr);
  }
}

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
