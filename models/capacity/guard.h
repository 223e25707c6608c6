// Which domain one more workload on a node would leave worse off.
#pragma once

#include "models/capacity/ways_out.h"

namespace berth {

// It follows a fleet from one decision to the next, so a decision costs only what has changed. For one thread.
class FailoverGuard {
 public:
  FailoverGuard(const Fleet& fleet, const Symbol& scope, Filters node_filters);

  // If not, the fleet differs in more than its claims, and needs a new guard.
  [[nodiscard]] bool can_follow(const Fleet& fleet) const;
  void expect(const Fleet& fleet, const Workload& newcomer);

  // The first such domain, if there is one.
  std::optional<std::size_t> harmed_by_newcomer(NodeId node);
  [[nodiscard]] const Failover& model() const { return ways_.model; }

 private:
  std::vector<std::shared_ptr<const Filter>> node_filters_;
  WaysOut ways_;
  std::map<std::size_t, std::int64_t> left_;  // What each uncovered domain strands.
  std::size_t changes_ = 0;
  std::size_t sorted_at_ = 0;
};

}  // namespace berth
