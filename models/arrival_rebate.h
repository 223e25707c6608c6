// The rule of rebate.h, applied to the pages of a fleet.
#pragma once

#include <map>
#include <vector>

#include "core/plugin.h"
#include "models/pair_table.h"

namespace berth {

// For one decision on one thread.
class ArrivalRebate {
 public:
  explicit ArrivalRebate(const Question& question);

  // Adds each row's rebate, on the table's matrix. The table gains parties for the classes that may arrive later.
  void add(PairTable& table, const NodePage& page, Column<float>& out);

 private:
  [[nodiscard]] std::vector<float> by_slot(PairTable& table) const;

  const Question* question_;
  float fill_ = 0;
  std::map<const PairTable*, std::vector<float>> by_table_;
};

}  // namespace berth
