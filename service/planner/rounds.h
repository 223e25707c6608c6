// Rolling maintenance: which nodes to empty together next, and by which moves.
#pragma once

#include <list>

#include "service/planner/clearing.h"

namespace berth {

// For one thread. The chain must outlive it.
class Rounds {
 public:
  struct Round {
    std::vector<NodeId> nodes;
    const Proposal* moves = nullptr;  // Good until the next round.
  };

  // Workloads go to nodes that are not `pending` where they can, so that they move only once.
  Rounds(const Fleet& fleet, const Chain& chain, PlanRequest request, std::span<const NodeId> pending,
         std::size_t most_at_once);

  // Plans one round from the fleet as the earlier ones leave it. Nothing if no pending node can be emptied.
  std::optional<Round> next();
  // The nodes that cannot be emptied, and why. It is complete once `next` has given nothing.
  [[nodiscard]] const std::map<NodeId, std::string>& left() const { return left_; }

 private:
  using Choice = std::vector<std::pair<NodeId, std::vector<Cells::Hop>>>;

  void begin_round(const Fleet& fleet);
  Choice choose();
  Choice choose_once(Clearing& clearing, int restart);
  bool empty(NodeId node, std::span<const Cells::Hop> hops);
  bool empty_by_any_means(NodeId node);
  [[nodiscard]] NodeSet targets(bool done_only) const;

  const Chain* chain_;
  PlanRequest request_;
  std::size_t most_at_once_;
  std::list<Fleet> fleets_;  // These two have this round's and the last one's, to which the model refers.
  std::list<PlanContext> contexts_;
  std::optional<Proposal> proposal_;
  std::optional<Cells> cells_;
  std::vector<NodeId> pending_;
  std::vector<bool> is_pending_;  // By NodeId.
  std::vector<NodeId> down_;
  std::vector<bool> is_down_;
  std::map<NodeId, std::string> left_;
};

}  // namespace berth
