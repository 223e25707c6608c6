// TS-DTW's work in the background: cells from solo profiles, records from finished workloads, and the nodes' matches.
#pragma once

#include <optional>

#include "service/history/estimator.h"
#include "service/history/gatherer.h"
#include "service/history/matcher.h"
#include "service/ticker.h"

namespace berth {

class Historian {
 public:
  // Returns with the ledger's profiles and records in force again.
  explicit Historian(const Workshop& workshop);

  Estimator& estimator() { return estimator_; }
  Matcher& matcher() { return matcher_; }

 private:
  Estimator estimator_;
  Gatherer gatherer_;
  Matcher matcher_;
  std::optional<Ticker> ticker_;
};

}  // namespace berth
