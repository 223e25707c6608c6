// A policy: the filters and weighers that a decision runs. Immutable, and shared by every thread.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/plugin.h"

namespace berth {

// These judge a node by what it is, whatever runs on it.
inline bool is_fixed_filter(std::string_view name) {
  return name == "traits" || name == "zone" || name == "tenant_isolation" || name == "aggregate_extra_specs";
}

struct Chain : std::enable_shared_from_this<Chain> {
  struct FilterStep {
    std::string name;
    std::shared_ptr<const Filter> filter;
  };
  struct WeigherStep {
    std::string name;
    std::shared_ptr<const Weigher> weigher;
    float multiplier = 1;
  };

  std::string name;
  std::vector<FilterStep> filters;
  std::vector<WeigherStep> weighers;
  std::vector<std::string> weigher_names;
  SlowdownSources charged;  // By its weighers.
  DegradationIndexes indexes;
  bool min_max = false;         // Scales each weigher to -1..0 over the nodes weighed, as Nova does.
  std::size_t node_budget = 0;  // A decision stops looking once this many nodes have passed.
  std::size_t alternates = 0;
  std::string outline;  // Its names, as JSON, for explanations that outlast it.

  // With no weighers, and only the filters for whose names `keeps` holds.
  [[nodiscard]] Chain with_filters(const std::function<bool(std::string_view)>& keeps) const {
    Chain part;
    part.name = name;
    part.indexes = indexes;
    part.node_budget = SIZE_MAX;
    std::ranges::copy_if(filters, std::back_inserter(part.filters),
                         [&](const FilterStep& step) { return keeps(step.name); });
    return part;
  }
  // Whether a node's cost means the same whenever it is asked for, so that layouts can be compared.
  [[nodiscard]] bool has_absolute_costs() const {
    return !min_max &&
           std::ranges::none_of(weighers, [](const auto& step) { return step.weigher->follows_arrival_order(); });
  }
};

}  // namespace berth
