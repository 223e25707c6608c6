// The one slowdown model. Filters, weighers, the planner, QoE curves and the API all ask it, so they cannot disagree.
//
// A slowdown is 1, plus the excess from waiting for a core (wait_term.h) and from other shortages (term.h), plus the
// excess from contention for cache, memory bandwidth, disk and network (pair_table.h, or TS-DTW's history records).
#pragma once

#include <list>

#include "core/plugin.h"
#include "models/slowdown/pair_table.h"
#include "models/slowdown/sum.h"
#include "models/slowdown/wait_term.h"

namespace berth {

// Residents of a node that fare alike: one workload where the node's demand is measured, and else a cohort.
struct Occupant {
  Cohort cohort;
  const Tenant* tenant = nullptr;
  std::size_t place = SIZE_MAX;  // In the order of `for_each_occupant`, if it came from there.

  [[nodiscard]] bool is_stopped() const { return cohort.count == 0; }
};

// Slowdowns added up over workloads.
struct SlowdownTotal {
  double excess = 0;
  double workloads = 0;
  double busy_excess = 0;  // These two weigh each by the cores that it keeps busy.
  double busy_cores = 0;

  [[nodiscard]] double mean() const { return workloads > 0 ? 1 + (excess / workloads) : 1; }
  [[nodiscard]] double mean_by_use() const { return busy_cores > 0 ? 1 + (busy_excess / busy_cores) : 1; }
  void operator+=(const SlowdownTotal& other) {
    *this = {excess + other.excess, workloads + other.workloads, busy_excess + other.busy_excess,
             busy_cores + other.busy_cores};
  }
};

inline bool is_measured(const Node& node) { return node.demand && node.demand->is_measured(); }

template <typename Visit>
void for_each_occupant(const Node& node, Visit visit) {
  std::size_t place = 0;
  if (is_measured(node)) {
    // Forecasts lie all over the heap, and waiting for each in turn would take most of the time.
    for (const Tenant& tenant : node.demand->tenants) prefetch(tenant.forecast->use);
    for (const Tenant& tenant : node.demand->tenants) visit(Occupant{tenant.cohort, &tenant, place++});
  } else {
    for (const Cohort& cohort : node.cohorts) visit(Occupant{cohort, nullptr, place++});
  }
}

Occupant occupant_of(const Fleet& fleet, const Consumer& consumer, const Residence& home);

// For one fleet and one newcomer, on one thread. Its arguments must outlive it, and not change meanwhile.
class SlowdownModel {
 public:
  // A resident as its node is now, and once the newcomer has joined.
  struct Shift {
    Slowdown before;
    Slowdown after;
  };

  explicit SlowdownModel(const Question& question, PairSources sources = {});
  // With no newcomer.
  SlowdownModel(const Fleet& fleet, const DegradationIndexes& indexes);
  SlowdownModel(const SlowdownModel&) = delete;
  SlowdownModel& operator=(const SlowdownModel&) = delete;
  // A weigher's view: it charges for one source, and leaves to the chain's other weighers what they charge for.
  static std::shared_ptr<SlowdownModel> charging(SlowdownSource source, const Question& question);

  Slowdown of_newcomer(const Node& node);
  Slowdown of_resident(const Node& node, const Occupant& occupant);
  SlowdownTotal total_on(const Node& node);
  // These two take the same time however many residents the node has, unless it has changed since this thread asked.
  Slowdown before_of(const Node& node, const Occupant& occupant);
  // `waiting` stands in for its wait afterwards, if given.
  Shift shift_of(const Node& node, const Occupant& occupant, std::optional<float> waiting = {});
  // What no resident's wait exceeds once the newcomer has joined, before its `wait_factor`.
  float most_waiting_on(const Node& node) {
    return is_measured(node) ? waiting_.greatest_excess_after(*node.demand) : 0;
  }
  // What one workload of `neighbour` adds to the slowdown of another, of `sufferer`.
  float harm(const Node& node, const Occupant& sufferer, const Occupant& neighbour);
  // Roughly what one workload and its neighbours cost each other: a guide to what is worth moving.
  float burden(const Node& node, const Occupant& occupant);

  // These fill `out`, which arrives as zeros. The first gives the newcomer's slowdown less 1.
  void find_excess(const NodePage& page, const Mask& open, Column<float>& out);
  // The contention that the newcomer would suffer and inflict in pairs, a rebate on that, or the one less the other.
  using Rebates = std::function<std::span<const float>(PairTable& table)>;
  void find_pair_harm(const NodePage& page, const Mask& open, Column<float>& out, const Rebates& less = {});
  void find_pair_rebate(const NodePage& page, const Mask& open, Column<float>& out, const Rebates& rebates);
  // What `find_pair_harm` gives no node of each block less than.
  PerBlock<float> least_pair_harm(const NodePage& page, const Rebates& less = {});
  // What history records say that the newcomer would suffer, where no better source does.
  void find_modelled_harm(const NodePage& page, const Mask& open, Column<float>& out);

  WaitTerm& waiting() { return waiting_; }
  PairTable& pairs_on(const Symbol& node_type);
  PairTable& pairs_on(const Node& node) { return pairs_on(node.root().type); }
  // Calls `compute(table, column)` for each matrix that the page uses, and keeps in `out` the rows that use it.
  template <typename Compute>
  void for_each_table(const NodePage& page, Column<float>& out, Compute compute) {
    const auto& types = page.distinct_types();
    PairTable& first = pairs_on(types.front());
    compute(first, out);
    for (std::size_t at = 1; at < types.size(); ++at) {
      PairTable& table = pairs_on(types[at]);
      if (&table == &first) continue;
      Column<float> values{};
      compute(table, values);
      const std::uint32_t type = types[at].id();
      for (std::size_t row = 0; row < kPageRows; ++row) out[row] = page.types()[row] == type ? values[row] : out[row];
    }
  }

 private:
  // For each resident, by its place.
  using KnownSums = NodeMemory<Column<std::vector<std::optional<SlowdownSum>>>, 4096>;
  struct PairSums {
    float harm = 0;
    float rebate = 0;
  };

  SlowdownModel(const Fleet& fleet, const Workload& newcomer, const DegradationIndexes& indexes, PairSources sources);

  // Whether the node's use is known once the newcomer is on it.
  [[nodiscard]] bool is_measured_with_newcomer(const Node& node) const;
  [[nodiscard]] RowSet measured_rows(const NodePage& page) const;
  [[nodiscard]] float modelled_excess(const Node& node, const Symbol& workload_class, std::int64_t residents) const;
  [[nodiscard]] float modelled_excess(NodeId node, std::size_t history_class, std::int64_t residents) const;
  SlowdownSum contention_of(const Node& node, const Occupant& occupant);
  SlowdownSum sum_of(const Node& node, const Occupant& occupant);
  SlowdownSum known_sum_of(const Node& node, const Occupant& occupant);
  PairSums pairs_by_share(const Node& node, const Rebates& rebates);
  template <typename Visit>
  void for_each_row_by_share(const NodePage& page, const Mask& open, Visit visit);

  const Fleet* fleet_;
  const Workload* newcomer_;
  const DegradationIndexes* indexes_;
  PairSources sources_;
  const HistoryMatches* history_;
  WaitTerm waiting_;
  std::list<PairTable> tables_;  // Made as they are first needed.
  std::uint32_t last_type_ = 0;
  PairTable* last_table_ = nullptr;
  bool has_pairs_;
  bool remembers_ = false;
  std::shared_ptr<KnownSums> known_;
};

// Whether a matrix or levels could make one workload slow another.
bool knows_of_pairs(const Fleet& fleet);
// Whether anything could.
bool knows_of_slowdown(const Fleet& fleet);

// The slowdown of a workload that runs in the fleet; where it has two homes, the worse.
Slowdown predicted_slowdown(const Fleet& fleet, const Consumer& consumer, const DegradationIndexes& indexes);
// Over all workloads; 1 if there are none.
double mean_slowdown(const Fleet& fleet, const DegradationIndexes& indexes);

}  // namespace berth
