// The reply to a range query.
#pragma once

#include "base/json.h"
#include "connectors/prometheus/range_client.h"

namespace berth::prom {

// Nearly all of a reply is points. As a tree they would take ten times as long, so they are read here, and the JSON
// library gets the rest. Throws Error.
class RangeReply {
 public:
  RangeReply(std::string_view body, const TimeRange& range);

  // With a number in place of each list of values.
  [[nodiscard]] const Json& outline() const { return outline_; }
  std::vector<RangeSeries> matrix() &&;

 private:
  std::vector<decltype(RangeSeries::points)> points_;
  Json outline_;
};

}  // namespace berth::prom
