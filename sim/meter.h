// Integrates what a fleet suffers and uses over simulated time. Only nodes that changed are looked at again.
#pragma once

#include <set>
#include <unordered_map>
#include <vector>

#include "sim/truth.h"

namespace berth::sim {

// A node in use draws idle + (peak - idle) x the share of its CPUs that is allocated.
struct PowerModel {
  double idle_watts = 0;
  double peak_watts = 0;
  double empty_watts = 0;
};

struct Yardstick {
  Truth truth;
  PowerModel power;
  double tolerated_slowdown = 0;  // For workloads with no objective of their own.
};

// Sums at one instant, or their integrals over seconds.
struct Totals {
  double workloads = 0;
  double slowdown = 0;
  double misses = 0;
  double nodes_in_use = 0;
  double watts = 0;

  void add(const Totals& other, double times);
  [[nodiscard]] double mean_slowdown() const { return workloads > 0 ? slowdown / workloads : 1; }
  [[nodiscard]] double miss_percent() const { return workloads > 0 ? 100 * misses / workloads : 0; }
};

struct Measures {
  Totals integral;
  double p95_slowdown = 1;
  std::vector<std::pair<double, Totals>> samples;  // By the second at which each was taken.
};

class Meter {
 public:
  // The arguments must outlive it, and the fleet must keep its nodes.
  Meter(const Fleet& fleet, const Yardstick& yardstick, double duration_s);

  void touch(NodeId node) { touched_.insert(node); }
  // The fleet has been as it is now since the last call.
  void advance(double to_s);
  Measures finish();

 private:
  struct Reading {
    double since_s = 0;
    Totals totals;
    std::vector<std::pair<std::int64_t, double>> counts;  // Workloads, by slowdown in thousandths.
  };

  [[nodiscard]] Reading read(const Node& node) const;
  [[nodiscard]] bool misses_objective(const Cohort& cohort, double slowdown) const;
  void close(const Reading& reading);

  const Fleet* fleet_;
  const Yardstick* yardstick_;
  double duration_s_;
  double now_s_ = 0;
  std::set<NodeId> touched_;
  std::vector<Reading> readings_;  // By node.
  Totals current_;
  std::unordered_map<std::int64_t, double> seconds_by_slowdown_;
  Measures measures_;
};

}  // namespace berth::sim
