// Matches the nodes' recent series against the history records, and publishes the result for the ts_dtw weigher.
#pragma once

#include "models/ts_dtw/history.h"
#include "service/jobs/job.h"

namespace berth {

// The last `window` samples of a node that are not expired, for up to `kMaxCounters` metrics. Empty if there are none.
Sketch recent_sketch(const JobContext& context, const Uuid& node, double now);

// Safe on any thread but the writer's.
class HistoryMatcher {
 public:
  explicit HistoryMatcher(const JobContext& context);

  // One round. It matches the nodes that have waited longest, for a bounded time.
  void refresh();

 private:
  struct Matched {
    std::shared_ptr<const std::vector<float>> excess;  // Null until its turn has come.
    std::uint64_t revision = 0;                        // Of the series.
    std::uint64_t round = 0;
  };

  bool renew_history(const Fleet& fleet);
  bool match_nodes(const Fleet& fleet, const Sections& config);

  const JobContext* context_;
  Metrics::Counter matches_;
  Metrics::Timer round_time_;
  std::mutex mutex_;
  Fleet::Documents documents_;
  std::map<const std::string*, HistoryRecord> records_;  // By their texts in `documents_`.
  std::shared_ptr<const History> history_;
  std::map<Uuid, Matched> nodes_;
  std::uint64_t round_ = 0;
  bool unpublished_ = false;
};

}  // namespace berth
