// The shares of its memory, vCPUs and cores that each open node has in use, and how far they deviate.
#pragma once

#include "core/fleet.h"
#include "service/scheduler/evaluation.h"

namespace berth {

enum Dimension : std::uint8_t { kMemoryShare, kVcpuShare, kLoadShare, kInUseShare };
inline constexpr std::size_t kDimensions = 4;
using Portions = std::array<double, kDimensions>;

// Load is the cores that are wanted over a day, and counts only once the fleet has samples. Memory in use
// counts on the nodes where it is measured.
Portions amounts_of(const Fleet& fleet, const Consumer& consumer);

class ShareTable {
 public:
  struct Row {
    Portions used{};
    Portions per_capacity{};  // 0 where it has none.

    [[nodiscard]] double share(std::size_t dimension) const { return used[dimension] * per_capacity[dimension]; }
  };

  ShareTable(const Fleet& fleet, const NodeSet& nodes);

  [[nodiscard]] const std::vector<NodeId>& nodes() const { return nodes_; }
  const Row& operator[](NodeId node) const { return rows_[node]; }
  [[nodiscard]] double mean(std::size_t dimension) const {
    return sums_[dimension] / std::max(counts_[dimension], 1.0);
  }
  [[nodiscard]] double deviation(std::size_t dimension) const { return deviations_[dimension]; }
  [[nodiscard]] double summed_deviation() const {
    return deviations_[0] + deviations_[1] + deviations_[2] + deviations_[3];
  }

  // By how much the summed deviation would fall.
  [[nodiscard]] double gain(const Portions& amounts, NodeId from, NodeId to) const;
  void move(const Portions& amounts, NodeId from, NodeId to);

 private:
  [[nodiscard]] double deviation_with(std::size_t dimension, double sum, double squares) const;
  void count(const Row& row, double sign);

  std::vector<NodeId> nodes_;
  std::vector<Row> rows_;  // By NodeId.
  Portions counts_{};
  Portions sums_{};
  Portions squares_{};
  Portions deviations_{};
};

ShareTable::Row shares_of(const Fleet& fleet, NodeId id);

}  // namespace berth
