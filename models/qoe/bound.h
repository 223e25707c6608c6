// The least QoE that a newcomer could cost each node, in a time that does not grow with the residents.
//
// A resident loses at least what is inflicted on it, times the gentlest slope of its curve just beyond its present
// slowdown. Those slopes are summed by class for each node, and kept until the node changes. Where workloads wait for
// a core, the tangent of each one's wait is summed likewise, by hour.
#pragma once

#include <map>
#include <span>

#include "models/slowdown/model.h"

namespace berth {

// Points lost, by slowdown.
struct LossCurve {
  std::span<const QoePoint> points;  // Empty if the class has none.
  float points_per_unit = 1;

  // Of the segment that ends at that point.
  [[nodiscard]] float slope(std::size_t end) const {
    return points_per_unit * (points[end - 1].qoe - points[end].qoe) /
           (points[end].slowdown - points[end - 1].slowdown);
  }
  [[nodiscard]] float gentlest_slope(float from, float to) const;
  [[nodiscard]] float steepest_slope() const;
  [[nodiscard]] bool never_falls() const;
};

// For one decision on one thread. Its arguments must outlive it.
class QoeBound {
 public:
  // `curves` are by slot, and then the newcomer's.
  static bool applies(const Question& question, SlowdownModel& model, std::span<const LossCurve> curves);
  QoeBound(const Question& question, SlowdownModel& model, std::vector<LossCurve> curves);

  // For the open rows.
  const Column<float>& on(const NodePage& page, const Mask& open);
  // What that last gave for a row.
  [[nodiscard]] float last_at(const NodePage& page, std::size_t row) const { return losses_.at(&page).losses[row]; }

 private:
  struct WaitSlopes {
    Hourly<float> by_hour{};  // Points lost for each unit of the share that waits.
    Hourly<float> shares{};   // As they are now.
    float steepest = 0;       // Of any resident's slowdown, by that share.

    void add(const Tenant& tenant, const NodeDemand& node, float waiting, float slope);
  };
  struct PageSlopes {
    std::vector<std::unique_ptr<Column<float>>> by_slot;
    std::array<std::unique_ptr<WaitSlopes>, kPageRows> waits;  // Null where hardly anything waits.
  };
  // For one kind of newcomer.
  struct PageWaits {
    Column<float> residents_loss{};
    Column<float> own_excess{};
  };
  struct PageLosses {
    Mask rows{};
    Column<float> losses;
  };
  using Slopes = NodeMemory<PageSlopes, 4096>;
  using Waits = NodeMemory<PageWaits, 4096>;  // About 12 MB for each thread that decides.

  void renew_slopes(const NodePage& page, PageSlopes& slopes, std::size_t row);
  const PageWaits& waits_on(const NodePage& page, const Mask& open, const PageSlopes& slopes);
  void take_table(const PairTable& table);
  void add_losses(const NodePage& page, const Mask& open, const PairTable& table, Column<float>& out);

  const Question* question_;
  SlowdownModel* model_;
  std::vector<LossCurve> curves_;
  const PairTable* table_ = nullptr;  // The next five are for it.
  std::vector<float> inflicted_;
  std::vector<float> relief_;  // Where a neighbour helps: the most that one of the slot could gain, negated.
  float reach_ = 0;            // Half of it covers what is inflicted on anybody, and half the longer wait.
  std::shared_ptr<Slopes> slopes_;
  std::shared_ptr<Waits> waits_;
  std::map<const NodePage*, PageLosses> losses_;
};

}  // namespace berth
