// Room that is kept for a workload that is yet to come. No claim may take it, through either API.
#pragma once

#include "core/workload.h"

namespace berth {

// The one kind of document that the fleet itself reads.
inline const std::string kHoldDocuments = "hold";

// Nothing says when a claim will end, so a hold keeps claims out from now on. Only holds whose windows do not meet
// share room.
struct Hold {
  std::vector<Allocation> allocations;
  Timestamp start = 0;
  Timestamp end = INT64_MAX;  // Not included.

  static Hold parse(std::string_view text);
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool meets(Timestamp from, Timestamp until) const { return start < until && from < end; }
};

}  // namespace berth
