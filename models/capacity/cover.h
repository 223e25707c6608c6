// Which domains may fail, followed from one layout of a fleet to the next.
#pragma once

#include "models/capacity/ways_out.h"

namespace berth {

// For one thread.
class Cover {
 public:
  Cover(const Fleet& start, const Symbol& scope, Filters node_filters);

  // Whether every domain that could fail at the start still can, in a later layout without the nodes that are `off`.
  // Nodes may be off only if the other domains' failures then strand no more workloads in all than they did.
  bool is_kept(const Fleet& later, std::span<const NodeId> off);

 private:
  bool finds_way_out(std::size_t domain);

  Fleet start_;
  Symbol scope_;
  Filters node_filters_;
  WaysOut now_;
  std::optional<Failover> before_;  // Made once a domain finds no way out.
  std::set<NodeId> off_;
  std::set<std::size_t> covered_before_;
  std::map<std::size_t, std::int64_t> left_before_;  // By each domain that is known to have been uncovered.
};

}  // namespace berth
