#include "base/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <algorithm>
#include <cstdio>
#include <mutex>
#include <utility>

#include "base/text.h"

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

bool is_plain_ascii(char c) { return c >= ' ' && c <= '~'; }

// Not so are stray bytes, Unicode's own controls and line separators, and the marks that turn the direction of text.
bool is_printable(std::string_view character) {
  const auto lies_in = [&](std::string_view first, std::string_view last) {
    return character >= first && character <= last;
  };
  if (character.size() == 1) return is_plain_ascii(character[0]);
  return !lies_in("\xC2\x80", "\xC2\x9F") && !lies_in("\xE2\x80\xA8", "\xE2\x80\xAE") &&
         !lies_in("\xE2\x81\xA6", "\xE2\x81\xA9");
}

std::string escape_unprintable(std::string_view line) {
  std::string escaped;
  while (!line.empty()) {
    const std::string_view character = line.substr(0, std::max<std::size_t>(utf8_length(line), 1));
    const bool stays = is_printable(character);
    for (const unsigned char byte : character)
      escaped += stays ? std::string(1, static_cast<char>(byte)) : fmt::format("\\x{:02x}", byte);
    line.remove_prefix(character.size());
  }
  return escaped;
}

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
  if (!std::ranges::all_of(line, is_plain_ascii)) line = escaped = escape_unprintable(line);
  logger().log(spdlog::source_loc(), spdlog_level(level), spdlog::string_view_t(line.data(), line.size()));
}

}  // namespace berth
