// The rule of rebate.h, applied to the pages of a fleet.
#pragma once

#include <map>
#include <vector>

#include "core/plugin.h"
#include "models/slowdown/pair_table.h"

namespace berth {

// For one decision on one thread. In a large fleet the rebate moves in steps, so that it can be remembered.
class ArrivalRebate {
 public:
  explicit ArrivalRebate(const Question& question);

  // By slot, on the table's matrix. The table may gain parties for the classes that may arrive later.
  std::span<const float> per_resident(PairTable& table);

 private:
  [[nodiscard]] std::vector<float> by_slot(PairTable& table) const;
  [[nodiscard]] Cow<std::vector<float>> remembered(PairTable& table) const;

  const Question* question_;
  float fill_ = 0;
  std::map<const PairTable*, Cow<std::vector<float>>> by_table_;
};

}  // namespace berth
