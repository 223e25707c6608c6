// What a placement should keep to, and may break if it must.
#pragma once

#include "core/fleet.h"

namespace berth {

inline std::int64_t preferred_traits_lacked(const Constraints& constraints, const Node& node) {
  return std::ranges::count_if(constraints.preferred, [&](const Symbol& trait) { return !node.has_in_tree(trait); });
}

// A document of this kind, under the time until which it counts, has the size that a plan has made room for.
inline const std::string kSparedRoom = "spared_room";

}  // namespace berth
