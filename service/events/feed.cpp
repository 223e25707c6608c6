#include "service/events/feed.h"

#include <charconv>
#include <cstring>

#include "base/clock.h"
#include "base/compression.h"
#include "base/error.h"
#include "base/text.h"

namespace berth {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{64} << 10;
constexpr std::size_t kLeastCompressed = 2048;
constexpr std::size_t kMostChunkBytes = std::size_t{256} << 20;  // A batch's decisions follow its last event.
constexpr std::string_view kCompressedMark = "\nZ";
constexpr std::size_t kMostChunksDropped = 1024;  // At a time, so that no commit grows large.

std::string chunk_key(std::int64_t last_id) { return fmt::format("{:015}", last_id); }

// "FIRST_ID TIME"
struct ChunkHead {
  std::int64_t first = 0;
  Timestamp time = 0;

  explicit ChunkHead(std::string_view chunk) {
    const char* end = chunk.data() + chunk.size();
    std::from_chars(std::min(std::from_chars(chunk.data(), end, first).ptr + 1, end), end, time);
  }
};

Cow<std::string> lines_of(const Cow<std::string>& chunk) {
  const std::string_view body = std::string_view(*chunk).substr(std::min(chunk->find('\n'), chunk->size()));
  return body.starts_with(kCompressedMark) ? Cow(decompress(body.substr(kCompressedMark.size()), kMostChunkBytes))
                                           : chunk;
}

void append_line(std::string& lines, LineKind kind, std::string_view json) {
  lines.append({'\n', static_cast<char>(kind)}).append(json);
}

std::vector<Change> chunks_to_drop(const Fleet& fleet, const FeedLimits& limits, Timestamp now, std::int64_t newest) {
  const Timestamp oldest = std::min(now, settled_unix_time()) - limits.most_seconds;
  std::vector<Change> changes;
  fleet.documents(kEventDocuments).scan_from(std::string(), [&](const std::string& key, const Cow<std::string>& text) {
    const ChunkHead head(*text);
    const std::int64_t last = parse_integer(key).value_or(0);
    if (last > newest - limits.most_events && head.time >= oldest) return false;
    // The newest stays, though empty, since the next id follows from its key.
    if (last < newest) {
      changes.emplace_back(DropDocument{kEventDocuments, key});
    } else if (head.first <= last) {
      changes.emplace_back(PutDocument{kEventDocuments, key, Cow(fmt::format("{} 0", last + 1))});
    }
    return changes.size() < kMostChunksDropped;
  });
  return changes;
}

}  // namespace

void FeedWriter::add(const EventLines& job) {
  bool has_origin = false;
  for (const EventLines::Line& line : job.lines()) {
    const bool is_event = line.kind == LineKind::kEvent;
    if (chunks_.empty() || chunks_.back().is_sealed || (is_event && chunks_.back().lines.size() > kChunkBytes)) {
      chunks_.emplace_back().lines.reserve(kChunkBytes / 4);
      has_origin = false;
    }
    Chunk& chunk = chunks_.back();
    if (!std::exchange(has_origin, true)) {
      JsonWriter out;
      out.reserve(job.origin.by.size() + job.origin.why.size() + (2 * Uuid::kTextLength));
      out.array([&] { out.value(job.origin.by).value(job.origin.why).value(job.origin.request); });
      append_line(chunk.lines, LineKind::kOrigin, std::move(out).take());
    }
    if (!is_event && chunk.chain != line.chain) append_line(chunk.lines, LineKind::kChain, chunk.chain = line.chain);
    append_line(chunk.lines, line.kind, line.json);
    chunk.events += is_event ? 1 : 0;
  }
}

void FeedWriter::seal(const FeedLimits& limits) {
  std::int64_t later_events = 0;
  for (auto chunk = chunks_.rbegin(); chunk != chunks_.rend(); later_events += chunk++->events) {
    if (std::exchange(chunk->is_sealed, true)) continue;
    if (later_events >= limits.most_events) std::string().swap(chunk->lines);
    if (chunk->lines.size() >= kLeastCompressed) chunk->lines = compress(chunk->lines).insert(0, kCompressedMark);
  }
}

void FeedWriter::take(FeedWriter sealed) { std::ranges::move(sealed.chunks_, std::back_inserter(chunks_)); }

std::vector<Change> FeedWriter::finish(const Fleet& fleet, const FeedLimits& limits, Timestamp now) {
  std::erase_if(chunks_, [](const Chunk& chunk) { return chunk.events == 0; });
  if (chunks_.empty() || limits.most_events == 0) return {};
  std::int64_t last = newest_event(fleet);
  std::int64_t newest = last;
  for (const Chunk& chunk : chunks_) newest += chunk.events;
  std::vector<Change> changes = chunks_to_drop(fleet, limits, now, newest);
  seal(limits);
  for (const Chunk& chunk : std::exchange(chunks_, {})) {
    std::string text = fmt::format("{} {}", last + 1, now) + chunk.lines;
    last += chunk.events;
    if (last > newest - limits.most_events)
      changes.emplace_back(PutDocument{kEventDocuments, chunk_key(last), Cow(std::move(text))});
  }
  return changes;
}

std::vector<Change> trim_feed(const Fleet& fleet, const FeedLimits& limits, Timestamp now) {
  return chunks_to_drop(fleet, limits, now, newest_event(fleet));
}

std::int64_t newest_event(const Fleet& fleet) {
  const Fleet::Documents& chunks = fleet.documents(kEventDocuments);
  return chunks.empty() ? 0 : parse_integer(chunks.last().first).value_or(0);
}

Timestamp newest_event_time(const Fleet& fleet) {
  const Fleet::Documents& chunks = fleet.documents(kEventDocuments);
  return chunks.empty() ? 0 : ChunkHead(*chunks.last().second).time;
}

std::int64_t oldest_event(const Fleet& fleet) {
  std::int64_t oldest = 1;
  fleet.documents(kEventDocuments).scan_from(std::string(), [&](const auto& /*key*/, const Cow<std::string>& text) {
    oldest = ChunkHead(*text).first;
    return false;
  });
  return oldest;
}

void scan_feed(const Fleet& fleet, std::int64_t after, std::span<const std::string> clues,
               const std::function<bool(const FeedEntry&)>& visit) {
  fleet.documents(kEventDocuments)
      .scan_from(chunk_key(after + 1), [&](const auto& /*key*/, const Cow<std::string>& text) {
        const Cow<std::string> lines = lines_of(text);
        const auto is_in_chunk = [&](const std::string& clue) {
          return memmem(lines->data(), lines->size(), clue.data(), clue.size()) != nullptr;
        };
        if (!clues.empty() && std::ranges::none_of(clues, is_in_chunk)) return true;
        const ChunkHead head(*text);
        FeedEntry entry{.id = head.first - 1, .time = head.time, .lines = lines};
        for (const std::string_view line : split(*lines, '\n')) {
          if (line.empty()) continue;
          entry.kind = static_cast<LineKind>(line.front());
          entry.json = line.substr(1);
          if (entry.kind == LineKind::kOrigin) entry.origin = entry.json;
          if (entry.kind == LineKind::kChain) entry.chain = entry.json;
          if (entry.kind == LineKind::kEvent) ++entry.id;
          if ((entry.kind == LineKind::kEvent || entry.kind == LineKind::kDecision) && !visit(entry)) return false;
        }
        return true;
      });
}

}  // namespace berth
