// Which domains may fail, followed from one layout of a fleet to the next.
#pragma once

#include "models/capacity/failover.h"

namespace berth {

// It remembers each domain's way out, and seeks a new one only where a change has spoilt it. For one thread.
class Cover {
 public:
  Cover(const Fleet& start, const Symbol& scope, Filters node_filters);

  // Whether every domain that could fail at the start still can, in a later layout without the nodes that are `off`.
  // Nodes may be off only if the other domains' failures then strand no more workloads in all than they did.
  bool is_kept(const Fleet& later, std::span<const NodeId> off);

 private:
  void doubt_those_affected_by(const Fleet& later, NodeId node);
  void remember(std::size_t domain, const Failover::Evacuation& way);
  bool finds_way_out(std::size_t domain);

  Fleet start_;
  Symbol scope_;
  Filters node_filters_;
  Failover now_;
  std::optional<Failover> before_;  // Made once a domain finds no way out.
  std::set<NodeId> off_;
  std::set<std::size_t> in_doubt_;
  std::set<std::size_t> covered_before_;
  std::map<std::size_t, std::int64_t> left_before_;  // By each domain that is known to have been uncovered.
  std::map<std::pair<NodeId, std::size_t>, std::vector<std::int64_t>> needs_;  // What each way out takes of each node.
  std::vector<std::vector<NodeId>> ways_;                                      // By domain: the nodes in `needs_`.
};

}  // namespace berth
