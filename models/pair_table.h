// The slowdown between any two classes that matter to one decision, on nodes that share one matrix.
#pragma once

#include <vector>

#include "core/fleet.h"

namespace berth {

struct Evidence {
  bool matrix = true;
  bool levels = true;
};

// A pair is judged once, by the best that is `consulted`: a measured or learned cell, then the two classes' levels,
// then the matrix's estimate. It counts only if that judge is also `charged`, which lets two weighers share the pairs.
struct Judges {
  Evidence consulted;
  Evidence charged;
};

// A party is a class: the fleet's census slots come first, then the newcomer's class, then any that are added.
// Slowdown beside several neighbours is 1 + the sum of their excesses.
class PairTable {
 public:
  // `matrix` may be null. The arguments must outlive the table.
  PairTable(const Fleet& fleet, const Workload& newcomer, const SlowdownMatrix* matrix,
            const DegradationIndexes& indexes, Judges judges);

  [[nodiscard]] const SlowdownMatrix* matrix() const { return matrix_; }
  [[nodiscard]] std::size_t newcomer() const { return fleet_->census().size(); }
  std::size_t add_party(const Symbol& workload_class);

  // Slowdown less 1, beside one neighbour of the size that was measured.
  [[nodiscard]] float excess(std::size_t sufferer, std::size_t neighbour) const;
  // How many such neighbours a workload of this size counts as.
  [[nodiscard]] float weight(std::int64_t vcpus) const;

  // What one workload of each cohort costs the other, both ways.
  [[nodiscard]] float pair_cost(const Cohort& a, const Cohort& b) const;

  [[nodiscard]] float newcomer_slowdown(const Node& node) const;
  // A resident's slowdown as the node is now, and once the newcomer has joined.
  struct Shift {
    float before = 1;
    float after = 1;
  };
  [[nodiscard]] Shift resident_slowdown(const Node& node, const Cohort& cohort) const;

  // For each row, add the excess that the newcomer would suffer, or that and what it would inflict.
  void add_suffered(const NodePage& page, Column<float>& out) const;
  void add_harm(const NodePage& page, Column<float>& out) const;
  // Adds a cost that is stated for each resident as if it and the newcomer were of the size that was measured.
  void add_pair_costs(const NodePage& page, std::span<const float> by_slot, Column<float>& out) const;
  // Adds the harm less such a cost, which must be the same at every call.
  void add_net_harm(const NodePage& page, std::span<const float> less_by_slot, Column<float>& out);

 private:
  struct Party {
    std::size_t index = 0;  // In the matrix.
    const Levels* levels = nullptr;
  };

  void add_party(const Symbol& workload_class, const Levels* levels);
  [[nodiscard]] bool scales() const { return matrix_ != nullptr && matrix_->neighbour_vcpus() > 0; }
  [[nodiscard]] float summed_excess(const Node& node, std::size_t sufferer) const;

  const Fleet* fleet_;
  const SlowdownMatrix* matrix_;
  const DegradationIndexes* indexes_;
  Judges judges_;
  float newcomer_weight_;
  std::vector<Party> parties_;
  // By slot. `suffered_` is for each VCPU of the resident if the matrix scales; if not, `harm_` includes it.
  std::vector<float> suffered_;
  std::vector<float> inflicted_;
  std::vector<float> harm_;
  std::vector<float> net_each_;
  std::vector<float> net_per_vcpu_;
};

}  // namespace berth
