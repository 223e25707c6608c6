// The slowdown model's second term, contention, between any two workloads on nodes that share one matrix.
#pragma once

#include <vector>

#include "core/fleet.h"
#include "core/slowdown_source.h"
#include "models/slowdown/contention.h"
#include "models/slowdown/page_floors.h"

namespace berth {

class HistoryMatches;

// A pair is judged once, by the best source that is `consulted`: a measured or learned cell, then the history records
// of the class that suffers, then the two workloads' levels, then the matrix's estimate. It counts only if that source
// is also `charged`, which lets several weighers share the pairs.
struct PairSources {
  SlowdownSources consulted = SlowdownSources::all();
  SlowdownSources charged = SlowdownSources::all();

  bool operator==(const PairSources&) const = default;
};

// A party is a class: the fleet's census slots come first, then the newcomer's class, then any that are added.
// Slowdown beside several neighbours is 1 + the sum of their excesses.
class PairTable {
 public:
  struct Member {
    std::size_t party = 0;
    const Levels* levels = nullptr;
    float weight = 1;       // How many neighbours of the size that was measured it counts as.
    float share = -1;       // The same by its use of the host; negative where that is not known.
    unsigned forecast = 0;  // The resources, as in Contention, for which a term of the model charges it.
  };
  struct Harm {
    float excess = 0;
    SlowdownSource source = SlowdownSource::kUnknown;
    bool is_by_share = false;
  };

  // `matrix` may be null. The arguments must outlive the table.
  PairTable(const Fleet& fleet, const Workload& newcomer, const SlowdownMatrix* matrix,
            const DegradationIndexes& indexes, PairSources sources);

  [[nodiscard]] const SlowdownMatrix* matrix() const { return matrix_; }
  [[nodiscard]] const PairSources& sources() const { return sources_; }
  [[nodiscard]] std::size_t newcomer() const { return fleet_->census().size(); }
  std::size_t add_party(const Symbol& workload_class);
  // Whether history records, rather than pairs, say what the party suffers.
  [[nodiscard]] bool is_modelled(std::size_t party) const { return parties_[party].is_modelled; }
  // What would judge the party beside a neighbour like itself.
  [[nodiscard]] SlowdownSource own_source(const Member& member) const;
  // Whether any pair with the newcomer would count by a share of the host.
  [[nodiscard]] bool has_pairs_by_share() const { return has_pairs_by_share_; }

  [[nodiscard]] Member member(const Cohort& cohort) const;
  [[nodiscard]] Member member(const Tenant& tenant, const NodeDemand& node) const;
  // `forecast` is null for a node whose use is not known.
  [[nodiscard]] Member newcomer_on(const Node& node, const DemandForecast* forecast) const;
  [[nodiscard]] Harm harm(const Member& sufferer, const Member& neighbour) const;

  // The sum of `harm` over a resident's neighbours, where the matrix alone judges them all; far quicker than asking
  // for each.
  [[nodiscard]] std::optional<Harm> harm_by_matrix(const Member& sufferer, const Cohort& own, const Node& node) const;

  // Slowdown less 1, beside one neighbour of the size that was measured.
  [[nodiscard]] float excess(std::size_t sufferer, std::size_t neighbour) const {
    const Party& one = parties_[sufferer];
    const Party& other = parties_[neighbour];
    // The usual case, spelt out since the rebate asks for thousands of pairs in a decision.
    if (charges_matrix_ && one.levels == nullptr) return matrix_->cell(one.index, other.index).slowdown - 1;
    return harm({sufferer, one.levels}, {neighbour, other.levels}).excess;
  }
  // What the newcomer adds to one of the slot, on a node whose use is not known.
  [[nodiscard]] float inflicted(std::size_t slot) const { return excess(slot, newcomer()) * newcomer_weight_; }
  // What one workload of each cohort costs the other, both ways.
  [[nodiscard]] float pair_cost(const Cohort& a, const Cohort& b) const;

  // These five take every node's use for unknown.
  // For each row, add the excess that the newcomer would suffer, or that and what it would inflict.
  void add_suffered(const NodePage& page, Column<float>& out) const;
  void add_harm(const NodePage& page, Column<float>& out) const;
  // Adds a cost that is stated for each resident as if it and the newcomer were of the size that was measured.
  void add_pair_costs(const NodePage& page, std::span<const float> by_slot, Column<float>& out, BlockSet blocks) const;
  // Adds the harm less such a cost, which may be empty and must be the same at every call.
  void add_net_harm(const NodePage& page, std::span<const float> less_by_slot, Column<float>& out, BlockSet blocks);
  // The least of that in each block.
  const PerBlock<float>& least_net_harm(const NodePage& page, std::span<const float> less_by_slot);

 private:
  struct Party {
    std::size_t index = 0;  // In the matrix.
    const Levels* levels = nullptr;
    bool is_modelled = false;
  };

  void add_party(const Symbol& workload_class, const Levels* levels);
  void find_net_factors(std::span<const float> less_by_slot);
  [[nodiscard]] bool has_measured_row(std::size_t index) const;
  [[nodiscard]] bool is_listed(std::size_t party) const {
    return matrix_ != nullptr && parties_[party].index < matrix_->size();
  }
  [[nodiscard]] bool scales() const { return matrix_ != nullptr && matrix_->neighbour_vcpus() > 0; }
  [[nodiscard]] float weight(std::int64_t vcpus) const;

  const Fleet* fleet_;
  const SlowdownMatrix* matrix_;
  const HistoryMatches* history_;
  Contention contention_;
  PairSources sources_;
  bool charges_matrix_;
  float newcomer_weight_;
  float newcomer_cpus_;
  bool has_pairs_by_share_ = false;
  bool lists_all_ = true;  // Every class that runs.
  std::vector<Party> parties_;
  // By slot. `suffered_` is for each VCPU of the resident if the matrix scales; if not, `harm_` includes it.
  std::vector<float> suffered_;
  std::vector<float> harm_;
  std::vector<float> net_;  // For each resident; and then, if the matrix scales, for each of its VCPUs.
  std::shared_ptr<PageFloors> floors_;
};

}  // namespace berth
