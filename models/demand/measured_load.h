// The fleet's measured load, as an overlay: each node's last sample, and the claims that the sample had seen.
#pragma once

#include <cmath>
#include <vector>

#include "core/node_table.h"

namespace berth {

// The CPUs of every kind that a node's claims hold.
float claimed_cpus(const NodePage& page, std::size_t row);
Column<float> claimed_cpus(const NodePage& page);
float cpus_asked(const Workload& workload);
// Whatever the allocation ratio.
float physical_cores(const Node& node);

class MeasuredLoad {
 public:
  struct Reading {
    Uuid node;
    double time = 0;
    float cpu = NAN;       // Share of the node.
    float pressure = NAN;  // Share of the time stalled; NaN if it reports none.
    float covered = 0;     // The claimed CPUs whose work the sample includes.
    float cores = 1;
    bool is_misdated = false;  // It came from the future, and `time` is when it arrived.

    [[nodiscard]] bool replaces(const Reading& other) const { return time >= other.time || other.is_misdated; }
  };
  struct Estimate {
    float cpu = 0;
    float pressure = 0;
    float cores = 1;
  };

  // Null unless the node has a fresh sample.
  [[nodiscard]] const Reading* reading(const Fleet& fleet, NodeId id) const { return readings_.find(fleet, id); }
  [[nodiscard]] bool is_empty() const { return known_ == 0; }
  // The last sample, or else the fleet's average, and on top of it the claims that have come or gone since.
  [[nodiscard]] Estimate estimate(const Fleet& fleet, const NodePage& page, std::size_t row) const;

  // A reading older than the one in force is ignored, and so is a repeat.
  void record(const Fleet& fleet, std::span<const Reading> readings);
  [[nodiscard]] bool needs_sweep(const Fleet& fleet, double cutoff) const;
  // Forgets readings from before `cutoff`, and those of nodes that are gone.
  void sweep(const Fleet& fleet, double cutoff);

 private:
  void sum_up();

  NodeTable<Reading> readings_;
  std::vector<Cow<Column<float>>> claimed_at_last_sample_;  // For unknown nodes, which only the average speaks for.
  std::size_t known_ = 0;
  double oldest_ = INFINITY;
  float mean_cpu_ = 0;
  float mean_pressure_ = 0;
};

// The fleet's own, or an empty one.
const MeasuredLoad& measured_load(const Fleet& fleet);

}  // namespace berth
