// The feed of events, as documents of the ledger. So it is as durable as the changes, and the same on every replica.
//
// A chunk is a head line and then lines as in lines.h, compressed if they are many. Its key is the id of its last
// event, and ids have no gaps.
#pragma once

#include "service/events/lines.h"

namespace berth {

inline const std::string kEventDocuments = "event";

struct FeedLimits {
  std::int64_t most_events = 0;  // At 0 there is no feed.
  Timestamp most_seconds = 0;
};

// Gathers the lines of one commit's jobs.
class FeedWriter {
 public:
  void add(const EventLines& job);
  // Does the slow part of `finish` ahead, for lines that will join another commit's by `take`.
  void seal(const FeedLimits& limits);
  void take(FeedWriter sealed);
  // The changes that append them to the fleet's feed, and drop what is past the limits.
  std::vector<Change> finish(const Fleet& fleet, const FeedLimits& limits, Timestamp now);

 private:
  struct Chunk {
    std::string lines;
    std::int64_t events = 0;
    std::string chain;
    bool is_sealed = false;  // Its lines are as they will be stored.
  };

  std::vector<Chunk> chunks_;
};

// The changes that drop events which are past the limits.
std::vector<Change> trim_feed(const Fleet& fleet, const FeedLimits& limits, Timestamp now);

// These two are 0 before the first.
std::int64_t newest_event(const Fleet& fleet);
Timestamp newest_event_time(const Fleet& fleet);
// Of those kept; past the newest if none is.
std::int64_t oldest_event(const Fleet& fleet);

struct FeedEntry {
  std::int64_t id = 0;  // A decision has that of the event before it.
  Timestamp time = 0;
  LineKind kind = LineKind::kEvent;
  std::string_view json;
  std::string_view origin;  // [by, why, request]
  std::string_view chain;
  Cow<std::string> lines;  // Those three lie in it.
};

// From the first chunk that ends after that id, for as long as `visit` returns true. It passes over the chunks that
// hold none of `clues`, unless there are no clues.
void scan_feed(const Fleet& fleet, std::int64_t after, std::span<const std::string> clues,
               const std::function<bool(const FeedEntry&)>& visit);

}  // namespace berth
