// How slowly workloads really run in a simulation, whatever the scheduler believes.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "core/fleet.h"
#include "models/ml/statistics.h"

namespace berth::sim {

class Truth {
 public:
  // With no matrix, the ledger's own predictions stand in for the truth.
  explicit Truth(const DegradationIndexes& indexes = {}) : indexes_(indexes) {}
  explicit Truth(SlowdownMatrix matrix) : matrix_(std::move(matrix)) {}

  // Measured groups of three, which replace the sum of pairs on a node that runs exactly those three. It needs a
  // matrix, and returns the number of groups. Throws Error, naming the line and column.
  std::size_t add_triples(std::string_view csv);

  // One for each of the node's cohorts.
  [[nodiscard]] std::vector<double> slowdowns(const Fleet& fleet, const Node& node) const;

 private:
  // Matrix indexes: the sufferer's, then its neighbours' in rising order.
  using Trio = std::array<std::size_t, 3>;

  static Trio seen_by(std::size_t member, const Trio& group);

  DegradationIndexes indexes_;
  std::optional<SlowdownMatrix> matrix_;
  std::map<Trio, RunningMean> triples_;
};

}  // namespace berth::sim
