// The layouts are those of SQLite's "Database File Format", sections 1.3 and 4.1.
#include "db/sqlite/files.h"

#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <optional>

#include "db/damage.h"

namespace berth::db {
namespace {

constexpr std::size_t kFileHeaderBytes = 100;
constexpr std::size_t kLogHeaderBytes = 32;
constexpr std::size_t kFrameHeaderBytes = 24;
constexpr std::uint32_t kLittleEndianLog = 0x377F0682;
constexpr std::uint32_t kLargestPage = 65536;

using LogSum = std::array<std::uint32_t, 2>;

std::uintmax_t size_or_zero(const std::string& path) {
  std::error_code error;
  const auto size = std::filesystem::file_size(path, error);
  return error ? 0 : size;
}

bool fill_from(std::istream& in, std::string& bytes) { return !in.read(bytes.data(), std::ssize(bytes)).fail(); }

std::uint32_t big_endian(std::string_view bytes) {
  std::uint32_t value = 0;
  for (const unsigned char byte : bytes) value = (value << 8U) | byte;
  return value;
}

LogSum stored_sum(std::string_view bytes) { return {big_endian(bytes.substr(0, 4)), big_endian(bytes.substr(4, 4))}; }

LogSum continued_sum(LogSum sum, std::string_view bytes) {
  for (std::size_t at = 0; at < bytes.size(); at += sizeof sum) {
    LogSum words;
    std::memcpy(words.data(), bytes.data() + at, sizeof words);
    sum[0] += words[0] + sum[1];
    sum[1] += words[1] + sum[0];
  }
  return sum;
}

struct LogDamage {
  std::string header;  // It changes whenever the log starts over.
  std::size_t frame = 0;

  bool operator==(const LogDamage&) const = default;
};

// SQLite takes the first bad frame for the log's end, as it is after a crash. But nothing is written after a commit
// until that is synced, so a later commit with a sound frame behind it proves that acknowledged changes would be lost.
std::optional<LogDamage> find_log_damage(const std::string& path) {
  std::ifstream log(path, std::ios::binary);
  std::string header_bytes(kLogHeaderBytes, '\0');
  if (!fill_from(log, header_bytes) || log.peek() == EOF) return std::nullopt;
  const std::string_view header = header_bytes;
  const std::uint32_t magic = big_endian(header.substr(0, 4));
  const std::uint32_t page_size = big_endian(header.substr(8, 4));
  LogSum sum = stored_sum(header.substr(24));
  if (magic != kLittleEndianLog || page_size > kLargestPage || page_size % sizeof sum != 0 ||
      sum != continued_sum({}, header.substr(0, 24))) {
    return LogDamage{header_bytes, 0};
  }
  std::optional<LogDamage> first_bad;
  bool follows_commit = false;
  std::string frame_bytes(kFrameHeaderBytes + page_size, '\0');
  for (std::size_t number = 1; fill_from(log, frame_bytes); ++number) {
    const std::string_view frame = frame_bytes;
    const bool is_current = frame.substr(8, 8) == header.substr(16, 8);
    const LogSum stored = stored_sum(frame.substr(16));
    const bool is_sound =
        is_current && stored == continued_sum(continued_sum(sum, frame.substr(0, 8)), frame.substr(kFrameHeaderBytes));
    if (is_sound && first_bad && follows_commit) return first_bad;
    if (!is_sound && !first_bad) first_bad = {header_bytes, number};
    follows_commit = is_current && big_endian(frame.substr(4, 4)) != 0;
    sum = stored;
  }
  return std::nullopt;
}

}  // namespace

void check_files(const std::string& file) {
  const std::string log = file + "-wal";
  const auto has_log = [&] { return size_or_zero(log) > kLogHeaderBytes; };
  const bool had_log = has_log();
  const auto size = size_or_zero(file);
  if (size == 0 && had_log) fail_corrupt("it is empty, but its -wal file is not");
  std::ifstream in(file, std::ios::binary);
  if (size == 0 || !in) return;  // SQLite says why it cannot be opened.

  std::string header(kFileHeaderBytes, '\0');
  if (!fill_from(in, header) || !header.starts_with("SQLite format 3")) fail_foreign();
  // A backup is not in WAL mode, yet SQLite would lay any log that it finds over it.
  if (const bool is_in_wal_mode = header[18] == 2; had_log && !is_in_wal_mode) {
    fail(Fault::kUnavailable, "{} is left from another database. Move it and the -shm file away.", log);
  }
  // With a log, a checkpoint may have been cut short, and the log still has the page.
  const std::uint32_t page_size = big_endian(header.substr(16, 2));
  if (!had_log && size % (page_size > 1 ? page_size : kLargestPage) != 0 && !has_log()) {
    fail_corrupt("it ends in the middle of a page");
  }
  // A frame that a running server was just writing is sound at the second look.
  if (const auto damage = find_log_damage(log); damage && damage == find_log_damage(log)) {
    fail_corrupt(fmt::format("its -wal file is damaged at frame {}, which hides later commits", damage->frame));
  }
}

}  // namespace berth::db
