// What a newcomer would suffer and inflict on any node of the fleet, whichever matrix the node uses.
#pragma once

#include <memory>
#include <vector>

#include "core/plugin.h"
#include "models/pair_table.h"

namespace berth {

// For one decision on one thread. Tables are made as they are first needed.
class Forecast {
 public:
  explicit Forecast(const Question& question, Judges judges = {}) : question_(&question), judges_(judges) {}

  PairTable& table_for(const Symbol& node_type);
  PairTable& table_for(const Node& node) { return table_for(node.root().type); }

  // Calls `compute(table, column)` for each matrix that the page uses, and keeps in `out` the rows that use it.
  // `out` must arrive as zeros.
  template <typename Compute>
  void for_page(const NodePage& page, Column<float>& out, Compute compute) {
    const auto& types = page.distinct_types();
    PairTable& first = table_for(types.front());
    compute(first, out);
    for (std::size_t at = 1; at < types.size(); ++at) {
      PairTable& table = table_for(types[at]);
      if (&table == &first) continue;
      Column<float> values{};
      compute(table, values);
      const std::uint32_t type = types[at].id();
      for (std::size_t row = 0; row < kPageRows; ++row) out[row] = page.types()[row] == type ? values[row] : out[row];
    }
  }

 private:
  const Question* question_;
  Judges judges_;
  std::vector<std::shared_ptr<PairTable>> tables_;  // Shared, so that a copy of the forecast stays valid.
  std::uint32_t last_type_ = 0;
  PairTable* last_table_ = nullptr;
};

// Whether anything could make a workload slower than it is alone.
bool knows_of_interference(const Fleet& fleet);

// The slowdown of a workload that runs in the fleet; where it has two homes, the worse.
float predicted_slowdown(const Fleet& fleet, const Consumer& consumer, const DegradationIndexes& indexes);

}  // namespace berth
