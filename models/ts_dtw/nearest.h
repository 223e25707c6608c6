// Finds the sketch nearest to a query, by the mean DTW distance over the counters that the two share.
#pragma once

#include "models/ts_dtw/dtw.h"
#include "models/ts_dtw/sketch.h"

namespace berth {

class NearestSearch {
 public:
  explicit NearestSearch(ScaledSketch query);

  // A position in `candidates`; nothing if none shares a counter with the query. The answer is that of a full search.
  [[nodiscard]] std::optional<std::size_t> among(std::span<const ScaledSketch* const> candidates) const;

 private:
  // Infinite once it is sure to be above `limit`.
  [[nodiscard]] float distance(const ScaledSketch& other, float limit) const;

  ScaledSketch query_;
  std::vector<std::pair<std::size_t, Envelope>> envelopes_;  // By counter, for those that the query has.
};

}  // namespace berth
