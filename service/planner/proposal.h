// A plan in the making: the moves so far, and the fleet as they leave it. Drains, rules and goals all add to one.
#pragma once

#include "base/cancellation.h"
#include "base/clock.h"
#include "models/slowdown/model.h"
#include "service/planner/plan.h"
#include "service/planner/relocation.h"

namespace berth {

// What all proposals for one plan share. For one thread; its arguments must outlive it.
struct PlanContext {
  PlanContext(const Fleet& fleet, const Chain& policy, const PlanRequest& asked, std::span<const NodeId> closed);

  Stopwatch watch;
  const Fleet& start;
  const Chain& chain;
  const PlanRequest& request;
  std::set<Uuid> only;
  NodeSet open;                         // Neither disabled nor being drained.
  std::vector<SlowdownTotal> slowdown;  // By NodeId, at the start.
  SlowdownTotal fleet_slowdown;
};

// How much a move is needed, which says whose cool-down it overrides.
enum class Need : std::uint8_t { kGoal, kRule, kDrain };

struct Motive {
  std::string_view why;  // As in PlannedMove.
  Need need = Need::kGoal;
};

// Workloads that move as one: a single one, or members of an affinity group. The first is the largest.
using MoveUnit = std::vector<Cow<Consumer>>;

// A value, cheap to copy: to try something, work on a copy, and keep it or not.
class Proposal {
 public:
  struct Step {
    std::vector<Relocation> moves;
    std::string_view why;
  };
  struct Offer {
    NodeId node = 0;
    float gain = 0;  // For the unit's first.
  };

  explicit Proposal(const PlanContext& context)
      : context_(&context), fleet_(context.start), budget_(context.request.max_moves) {}

  [[nodiscard]] const PlanContext& context() const { return *context_; }
  [[nodiscard]] const PlanRequest& request() const { return context_->request; }
  [[nodiscard]] const Chain& chain() const { return context_->chain; }
  [[nodiscard]] const Fleet& fleet() const { return fleet_; }
  [[nodiscard]] const PersistentMap<std::size_t, Step>& steps() const { return steps_; }
  [[nodiscard]] std::size_t size() const { return moved_.size(); }
  [[nodiscard]] std::size_t moves_left() const { return budget_ - size(); }
  void set_budget(std::size_t moves) { budget_ = moves; }
  // From 1 down to 0, and then below.
  [[nodiscard]] double time_left() const {
    throw_if_cancelled();
    return 1 - (context_->watch.seconds() / request().time_limit_seconds);
  }
  // The fall of the summed cost, less the price of the moves.
  [[nodiscard]] double net_gain() const { return net_gain_; }
  [[nodiscard]] double mean_slowdown() const;
  [[nodiscard]] std::size_t moves_against_soft_policies() const { return against_soft_policies_; }

  // Those that run there, as opposed to holding something of it.
  [[nodiscard]] std::vector<Cow<Consumer>> residents(NodeId node) const;
  // Empty if it may move. No workload moves twice.
  [[nodiscard]] std::string_view why_fixed(const Consumer& consumer, Need need) const;
  [[nodiscard]] bool has_moved(const Consumer& consumer) const { return moved_.find(consumer.uuid) != nullptr; }
  // With those that must share its node; if `across_domain`, also with those that must share its rack or zone.
  [[nodiscard]] MoveUnit unit_of(const Cow<Consumer>& consumer, bool across_domain = false) const;

  // Other nodes that admit the unit's first, the cheapest first; those that would harm its soft policy only if
  // there are no others. Null stands for all open nodes.
  std::vector<Offer> offers(const MoveUnit& unit, std::size_t most, const NodeSet* among = nullptr);
  // False, with nothing changed, if the budget, the chain or one of the workloads forbids it.
  bool try_move(const MoveUnit& unit, NodeId to, const Motive& motive);
  // To the cheapest node that takes the whole unit.
  bool try_cheapest(const MoveUnit& unit, const Motive& motive, const NodeSet* among = nullptr);

 private:
  const NodeSet* shortlist();
  [[nodiscard]] bool may_move(const Consumer& consumer, NodeId to, Need need) const;

  const PlanContext* context_;
  Fleet fleet_;
  std::size_t budget_;
  PersistentMap<std::size_t, Step> steps_;
  PersistentMap<Uuid, std::monostate> moved_;
  double net_gain_ = 0;
  std::size_t against_soft_policies_ = 0;
  Cow<NodeSet> shortlist_;
  std::size_t shortlisted_at_ = 0;
};

// Whether a node that has taken workloads in is within the limit; 0 is none.
bool is_within_slowdown(const Proposal& proposal, NodeId node, double limit);

}  // namespace berth
