// A policy: the filters and weighers that a decision runs. Immutable, and shared by every thread.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/text.h"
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
  // The name of the filter that keeps that rule; empty if the chain does not keep it.
  [[nodiscard]] std::string_view keeper_of(Keeps rule) const {
    const auto found = std::ranges::find(filters, rule, [](const FilterStep& step) { return step.filter->keeps(); });
    return found != filters.end() ? std::string_view(found->name) : "";
  }
  [[nodiscard]] bool keeps(Keeps rule) const { return !keeper_of(rule).empty(); }
  // With no weighers, and only the filters that pass the test.
  [[nodiscard]] Chain with_filters(const std::function<bool(const FilterStep&)>& test) const {
    Chain part;
    part.name = name;
    part.node_filters = node_filters;
    part.indexes = indexes;
    part.keeps_cpu_traits = keeps_cpu_traits;
    part.node_budget = SIZE_MAX;
    std::ranges::copy_if(filters, std::back_inserter(part.filters), test);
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

struct Chains : std::map<std::string, std::shared_ptr<const Chain>> {
  // Throws Error, naming the nearest chain. The empty name means `default`.
  [[nodiscard]] const Chain& named(std::string_view name = {}) const {
    if (const auto found = find(name.empty() ? "default" : lower(name)); found != end()) return *found->second;
    std::vector<std::string> names;
    for (const auto& entry : *this) names.push_back(entry.first);
    invalid("chain: there is no chain {}{}", quote(name), suggestion(name, names));
  }
  // For a name that was stored, since its chain may have left the configuration.
  [[nodiscard]] const Chain& named_or_default(const std::string& name) const {
    return named(contains(name) ? name : "");
  }
};

}  // namespace berth
