// Each domain's way out, remembered from one layout of a fleet to the next.
#pragma once

#include "models/capacity/failover.h"

namespace berth {

// A way is sought again only where a change has spoilt it. For one thread.
class WaysOut {
 public:
  // Every domain is in doubt at first.
  WaysOut(const Fleet& start, const Symbol& scope, Filters node_filters);

  void remember(std::size_t domain, const Failover::Evacuation& way);
  void doubt_all();
  // For a node that has changed, once the model has followed.
  void doubt_those_affected_by(const Fleet& later, NodeId node);
  // The domains whose ways take more of the node than it has now.
  [[nodiscard]] std::vector<std::size_t> spoilt_on(NodeId node) const;
  // What the domain's way takes of the node; empty if nothing.
  [[nodiscard]] std::span<const std::int64_t> taken_of(NodeId node, std::size_t domain) const;

  Failover model;
  std::set<std::size_t> in_doubt;

 private:
  std::map<std::pair<NodeId, std::size_t>, std::vector<std::int64_t>> needs_;
  std::vector<std::vector<NodeId>> ways_;  // By domain: the nodes in `needs_`.
};

}  // namespace berth
