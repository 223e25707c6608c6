// Slowdown from IADA's levels (Meyer, da Silva, Kirchoff and De Rose, 2022).
#pragma once

#include <vector>

#include "core/fleet.h"

namespace berth {

// What two workloads cost each other by wanting the same resources: for each resource, the geometric mean of their
// two excess indexes. Two at the same level get that level's index; a resource that one leaves alone costs nothing.
float contention(const Levels& a, const Levels& b, const DegradationIndexes& indexes);

// The paper's score of a node, were a newcomer to join it: the product of every index of every workload there,
// and nothing for a workload alone. It is kept as a logarithm, since fifty workloads overflow the product.
class PaperScore {
 public:
  PaperScore(const Fleet& fleet, const Workload& newcomer, const DegradationIndexes& indexes);

  void add_logarithm(const NodePage& page, Column<float>& out) const;

 private:
  std::vector<float> by_slot_;
  float newcomer_;
};

}  // namespace berth
