// One workload against one fleet, through one chain.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "service/scheduler/chain.h"
#include "service/scheduler/fit.h"

namespace berth {

// A set of nodes, in the form that a scan reads. Copies share their pages.
class NodeSet {
 public:
  void insert(NodeId id);
  void erase(NodeId id) {
    if (contains(id)) masks_[id / kPageRows].edit()[id % kPageRows] = 0;
  }
  template <typename Visit>
  void for_each(Visit visit) const {
    for (NodeId id = 0; id < masks_.size() * kPageRows; ++id) {
      if (contains(id)) visit(id);
    }
  }
  [[nodiscard]] bool contains(NodeId id) const {
    return rows(id / kPageRows) != nullptr && (*rows(id / kPageRows))[id % kPageRows] != 0;
  }
  // Null if the page has none of them.
  [[nodiscard]] const Mask* rows(std::size_t page) const {
    return page < masks_.size() && masks_[page] ? masks_[page].get() : nullptr;
  }

 private:
  std::vector<Cow<Mask>> masks_;
};

struct ScoredNode {
  NodeId id = 0;
  float cost = 0;
  // Two for each of the chain's weighers: its cost and its rebate, both multiplied. They sum to `cost`.
  std::vector<float> parts;
};

struct Ranking {
  std::vector<ScoredNode> best;  // Cheapest first; ties go to the node that was scanned first.
  int considered = 0;
  // By each of the chain's filters, then by the ledger's own check that the claim fits.
  std::vector<int> removed;
  bool best_effort = false;        // No node passed, and these miss by least.
  std::vector<std::string> notes;  // On the best node, if the scope asked for parts.
};

struct Scope {
  std::size_t top = 1;
  const NodeSet* among = nullptr;  // Null: the whole fleet, within the chain's budget.
  std::size_t turn = 0;            // Rotates where the scan of a fleet above the budget starts.
  bool with_parts = false;
  bool counts_all = false;  // If not, a slow filter counts only what it removed of the nodes that could have won.
};

// Why a node was turned down.
struct Miss {
  NodeId id = 0;
  std::string filter;
  std::string reason;
};

// For one thread. Its arguments must outlive it, and not change meanwhile.
class Evaluation {
 public:
  static constexpr std::string_view kClaimCheck = "capacity";

  // `arriving` and `home` are as in Question.
  Evaluation(const Fleet& fleet, const Chain& chain, const Workload& workload, bool arriving = true,
             std::optional<NodeId> home = {});
  Evaluation(const Evaluation&) = delete;
  Evaluation& operator=(const Evaluation&) = delete;

  Ranking rank(const Scope& scope);

  // The chain's filters that could turn a node down.
  [[nodiscard]] std::vector<const Chain::FilterStep*> active_filters() const;
  // Closes the rows that a filter turns down, and returns how many stay open.
  int filter(const NodePage& page, Mask& open) { return filter(page, open, count_open(open), nullptr); }
  // The summed cost of each row, in absolute units.
  const Column<float>& weigh(const NodePage& page, const Mask& open);

  // Whether every filter passes the node and the claim fits.
  bool admits(NodeId id);
  float cost(NodeId id);
  ScoredNode score(NodeId id);

  // The nodes of the page that are turned down, each with the first filter that does so.
  std::vector<Miss> misses(const NodePage& page, Mask open);
  // Those that every filter passes.
  NodeSet passing(const NodeSet& among);
  // How far the node is from passing, summed over the filters.
  float distance(NodeId id);
  // The nodes that fail the fewest filters, and by least, the nearest first.
  std::vector<NodeId> nearest(const NodeSet* among, std::size_t most);
  // The first of those, and what it lacks; nothing if there are no nodes.
  std::optional<Miss> nearest_miss(const NodeSet* among);

 private:
  struct Term {
    std::size_t weigher = 0;  // Its place in the chain.
    Weighing weighing;
    float factor = 0;

    // A negative multiplier would turn a lower bound into an upper one.
    [[nodiscard]] bool is_bounded() const { return weighing.bound && factor > 0; }
    [[nodiscard]] bool has_floor() const { return weighing.least && factor > 0; }
  };
  struct TermValues {
    Column<float> cost;  // Before the rebate.
    Column<float> rebate;
  };
  class Leaders;

  int filter(const NodePage& page, Mask& open, int left, int* removed);
  int count_passing(const NodePage& page, int* removed);
  const Column<float>& weigh_bounds(const NodePage& page, const Mask& open);
  [[nodiscard]] float beyond_bound(const NodePage& page, std::size_t row) const;
  void scan(const Scope& scope, Ranking& ranking);
  void rank_scaled(const std::vector<std::pair<const NodePage*, Mask>>& passed, Leaders& leaders);
  void weigh_terms(const NodePage& page, const Mask& open);
  void add_parts(std::span<ScoredNode> nodes);
  [[nodiscard]] std::vector<float> parts_of(std::size_t row, bool scaled) const;
  bool fits(NodeId id);
  [[nodiscard]] std::string name_of(std::size_t filter) const;
  [[nodiscard]] bool is_put_off(const Filtering& filtering) const { return puts_off_ && filtering.node_miss; }
  // The step that turns down a node that the quick filters passed, if one does.
  std::optional<std::size_t> late_refusal(NodeId id);
  Column<float> tolerated_miss(const NodePage& page, const Mask& open);
  Miss describe_miss(NodeId id);

  const Chain* chain_;
  Question question_;
  Fitter fitter_;
  std::vector<Filtering> filters_;  // The chain's, and then for a move what it must keep, as part of the claim check.
  std::vector<std::pair<std::string_view, NoteFunction>> notes_;  // With the plugin's name.
  std::vector<Term> terms_;
  std::vector<TermValues> term_values_;  // For the page last weighed.
  Column<float> costs_;
  bool puts_off_ = false;  // Slow filters are left to `late_refusal`.
  bool tolerant_ = false;  // Best-effort filters rank nodes instead of removing them.
};

}  // namespace berth
