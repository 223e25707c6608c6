// What a node's aggregates say about it. As in Nova, only the root provider's membership counts.
#pragma once

#include "core/fleet.h"

namespace berth {

// Calls `visit(key, value)` for each entry of each aggregate that the node is in.
template <typename Visit>
void for_each_metadatum(const Fleet& fleet, const Node& node, Visit visit) {
  for (const Uuid& uuid : node.root().aggregates) {
    const auto* aggregate = fleet.aggregates().find(uuid);
    if (aggregate == nullptr) continue;
    for (const auto& [key, value] : (*aggregate)->metadata) visit(key.text(), value.text());
  }
}

}  // namespace berth
