// A policy: the filters and weighers that a decision runs. Immutable, and shared by every thread.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "models/capacity/kept.h"

namespace berth {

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
  std::vector<std::shared_ptr<const Filter>> node_filters;  // Those of them that read the node alone.
  std::vector<WeigherStep> weighers;
  std::vector<std::string> weigher_names;
  SlowdownSources charged;  // By its weighers.
  DegradationIndexes indexes;
  bool keeps_cpu_traits = true;  // A running workload moves only to a CPU with all the features of its own.
  bool min_max = false;          // Scales each weigher to -1..0 over the nodes weighed, as Nova does.
  std::size_t node_budget = 0;   // A decision stops looking once this many nodes have passed.
  std::size_t alternates = 0;
  std::string outline;  // Its names, as JSON, for explanations that outlast it.

  [[nodiscard]] Workload moving(const Fleet& fleet, const Consumer& consumer) const {
    return moving_workload(fleet, consumer, keeps_cpu_traits);
  }
  [[nodiscard]] bool has_filter_reading(Reads what) const {
    return std::ranges::any_of(filters, [what](const FilterStep& step) { return step.filter->reads() == what; });
  }
  // With no weighers, and only the filters that `keeps` holds for.
  [[nodiscard]] Chain with_filters(const std::function<bool(const FilterStep&)>& keeps) const {
    Chain part;
    part.name = name;
    part.node_filters = node_filters;
    part.indexes = indexes;
    part.keeps_cpu_traits = keeps_cpu_traits;
    part.node_budget = SIZE_MAX;
    std::ranges::copy_if(filters, std::back_inserter(part.filters), keeps);
    return part;
  }
  [[nodiscard]] Chain reading_at_most(Reads most) const {
    return with_filters([most](const FilterStep& step) { return step.filter->reads() <= most; });
  }
  // Whether a node's cost means the same whenever it is asked for, so that layouts can be compared.
  [[nodiscard]] bool has_absolute_costs() const {
    return !min_max &&
           std::ranges::none_of(weighers, [](const auto& step) { return step.weigher->follows_arrival_order(); });
  }
};

}  // namespace berth
