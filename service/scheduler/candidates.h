// Placement's allocation candidates: every way to serve a request, over the whole fleet.
#pragma once

#include "service/scheduler/placement_config.h"
#include "service/scheduler/solver.h"

namespace berth {

struct CandidateQuery {
  TreeRequest request;
  Condition<Symbol> root_traits;
  std::size_t limit = 0;               // 0 means none.
  bool one_provider_per_tree = false;  // For clients that know nothing of nested providers.
};

// It points into the fleet and the query.
struct Candidates {
  std::vector<TreeSolver::Need> needs;
  std::vector<TreeSolver::Pick> picks;  // For each candidate in turn, one for each need.

  [[nodiscard]] std::size_t size() const { return picks.size() / needs.size(); }
  std::span<const TreeSolver::Pick> operator[](std::size_t at) const {
    return std::span(picks).subspan(at * needs.size(), needs.size());
  }
};

// Throws Error if the search or its answer would pass the limits.
Candidates find_candidates(const Fleet& fleet, const CandidateQuery& query, const PlacementConfig& config);

}  // namespace berth
