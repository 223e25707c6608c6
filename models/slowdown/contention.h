// Slowdown from IADA's levels (Meyer, da Silva, Kirchoff and De Rose, 2022).
#pragma once

#include <vector>

#include "core/fleet.h"

namespace berth {

// What two workloads cost each other by wanting the same resources: for each resource, the geometric mean of their
// two excess indexes. Two at the same level get that level's index; a resource that one leaves alone costs nothing.
class Contention {
 public:
  explicit Contention(const DegradationIndexes& indexes);

  // Bits by position in kPressureNames.
  static constexpr unsigned kCpu = 1U << 0U;
  static constexpr unsigned kDisk = 1U << 2U;
  static constexpr unsigned kNetwork = 1U << 4U;

  [[nodiscard]] float between(const Levels& a, const Levels& b, unsigned left_out) const {
    float sum = 0;
    for (std::size_t resource = 0; resource < kPressureNames.size(); ++resource)
      sum += (left_out >> resource & 1U) == 0 ? roots_.of(a, resource) * roots_.of(b, resource) : 0;
    return sum;
  }

 private:
  DegradationIndexes roots_;  // Of the excesses.
};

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
