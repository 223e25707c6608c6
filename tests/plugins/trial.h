// Asks one plugin about every node of a fleet, as a chain would.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/registry.h"
#include "tests/support/fleets.h"

namespace berth {

struct Trial {
  TestWorkload workload;
  std::vector<Setting> settings;
  DegradationIndexes indexes;
  bool arriving = true;
  SlowdownSources charged;
};

template <typename Kind>
std::unique_ptr<Kind> make_plugin(Factory<Kind> factory, const std::vector<Setting>& settings) {
  Options options(settings);
  auto plugin = factory(options);
  options.reject_unknown();
  return plugin;
}

// A value for each node, in the order of their ids.
inline std::vector<float> by_node(const Fleet& fleet, const PageFunction& function) {
  std::vector<float> values;
  for (const auto& page : fleet.pages()) {
    Column<float> out{};
    if (function) function(*page, page->present(), out);
    for (std::size_t row = 0; row < kPageRows; ++row) {
      if (page->present()[row] != 0) values.push_back(out[row]);
    }
  }
  return values;
}

struct Verdicts {
  std::string passed;  // For each node, '+' or '-'.
  std::vector<float> misses;
  std::vector<std::string> reasons;  // Empty where it passed.
  bool best_effort = false;
};

inline Verdicts run_filter(const std::string& name, const Fleet& fleet, const Trial& trial) {
  const auto filter = make_plugin(registered_plugins().at(name).filter, trial.settings);
  const Workload workload = test_workload(trial.workload);
  const Question question{fleet, workload, trial.indexes, trial.arriving};
  const Filtering filtering = filter->prepare(question);
  Verdicts verdicts{.misses = by_node(fleet, filtering.miss), .best_effort = filtering.best_effort};
  fleet.for_each_node([&](const Node& node) {
    const bool missed = verdicts.misses[verdicts.passed.size()] > 0;
    verdicts.passed += missed ? '-' : '+';
    verdicts.reasons.push_back(missed ? filtering.reason(node) : "");
  });
  return verdicts;
}

// The costs before any rebate, or the rebates.
inline std::vector<float> run_weigher(const std::string& name, const Fleet& fleet, const Trial& trial,
                                      bool gives_rebates = false) {
  const auto weigher = make_plugin(registered_plugins().at(name).weigher, trial.settings);
  const Workload workload = test_workload(trial.workload);
  const Question question{fleet, workload, trial.indexes, trial.arriving, {}, trial.charged};
  const Weighing weighing = weigher->prepare(question);
  std::vector<float> values = by_node(fleet, weighing.rebate_taken);
  if (gives_rebates) return values;
  std::ranges::transform(values, by_node(fleet, std::bind_front(&Weighing::find_cost, weighing)), values.begin(),
                         std::plus());
  return values;
}

inline auto near_each(const std::vector<float>& values) {
  return testing::Pointwise(testing::FloatNear(1e-4F), values);
}

struct FilterCase {
  const char* name;
  Trial trial;
  const char* passed;
  const char* first_reason = "";
};

inline void expect_verdicts(const std::string& filter, const Fleet& fleet, const std::vector<FilterCase>& cases) {
  for (const auto& c : cases) {
    SCOPED_TRACE(c.name);
    const Verdicts verdicts = run_filter(filter, fleet, c.trial);
    EXPECT_EQ(verdicts.passed, c.passed);
    const auto first = verdicts.passed.find('-');
    EXPECT_EQ(first != std::string::npos ? verdicts.reasons[first] : "", c.first_reason);
  }
}

struct WeigherCase {
  const char* name;
  Trial trial;
  std::vector<float> costs;
};

inline void expect_costs(const std::string& weigher, const Fleet& fleet, const std::vector<WeigherCase>& cases) {
  for (const auto& c : cases) EXPECT_THAT(run_weigher(weigher, fleet, c.trial), near_each(c.costs)) << c.name;
}

inline TestWorkload of_class(const std::string& name, Limits limits = {}) {
  return {.workload_class = name, .constraints = {.limits = limits}};
}

// Four nodes, which run nothing, an `a`, a `b`, and one of each.
inline Fleet fleet_of_pairs() {
  Fleet fleet;
  for (const char* name : {"empty", "a", "b", "ab"}) add_node(fleet, {.name = name});
  for (const char* node : {"a", "ab"}) add_resident(fleet, node, of_class("a"));
  for (const char* node : {"b", "ab"}) add_resident(fleet, node, of_class("b"));
  return fleet;
}

inline TestMatrix matrix_of_pairs() { return {.classes = {"a", "b"}, .slowdown = {{1.1F, 1.5F}, {1.2F, 1.3F}}}; }

}  // namespace berth
