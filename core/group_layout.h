// Where the members of a group run now.
#pragma once

#include <map>
#include <unordered_map>

#include "core/fleet.h"

namespace berth {

// What members share or avoid: all nodes with one value of the group's scope, or else (with 0 for that) one node.
using Domain = std::pair<std::uint32_t, NodeId>;
Domain domain_of(const Fleet& fleet, const Group& group, NodeId node);

class GroupLayout {
 public:
  GroupLayout(const Fleet& fleet, const Group& group);

  [[nodiscard]] float member_count() const { return static_cast<float>(counts_.total); }
  // Sets each row to the number of members in its node's domain.
  void count_members(const NodePage& page, Column<float>& counts) const;
  [[nodiscard]] float members_with(const Fleet& fleet, NodeId node) const;
  // The scope's value for each node, 0 where it has none. Null if the scope is the node.
  [[nodiscard]] const Column<std::uint32_t>* domains(const NodePage& page) const;

 private:
  Symbol scope_;
  GroupCounts counts_;
  std::unordered_map<std::uint32_t, float> by_domain_;
};

}  // namespace berth
