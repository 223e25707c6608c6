// A plan in the making: the moves so far, and the fleet as they leave it. Drains, rules and goals all add to one.
#pragma once

#include "base/cancellation.h"
#include "base/clock.h"
#include "models/capacity/cover.h"
#include "models/slowdown/model.h"
#include "service/planner/losses.h"
#include "service/planner/plan.h"
#include "service/planner/relocation.h"

namespace berth {

// What all proposals for one plan share. For one thread; its arguments must outlive it.
struct PlanContext {
  PlanContext(const Fleet& fleet, const Chain& policy, const PlanRequest& asked);

  Stopwatch watch;
  const Fleet& start;
  const Chain& chain;
  const PlanRequest& request;
  std::set<Uuid> only;
  NodeSet open;                         // Neither closed nor down.
  std::vector<SlowdownTotal> slowdown;  // By NodeId, at the start.
  SlowdownTotal fleet_slowdown;
  // What any of the proposals has met with.
  mutable bool ran_out_of_time = false;
  mutable bool was_held_back_by_failover = false;
};

inline constexpr std::string_view kCoolingDown = "it is cooling down";

// How much a move is needed, which says what it overrides. A limit rests on a forecast, which may swing, so unlike
// other rules it does not override the cool-down.
enum class Need : std::uint8_t { kGoal, kLimit, kRule, kDrain };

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
    Loss loss = Loss::kNone;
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
  // Whether more than that share is left. If not, the plan will say that its search was cut short.
  [[nodiscard]] bool has_time(double kept = 0) const {
    const bool has = time_left() > kept;
    context_->ran_out_of_time |= !has;
    return has;
  }
  // The fall of the summed cost, less the price of the moves.
  [[nodiscard]] double net_gain() const { return net_gain_; }
  [[nodiscard]] double mean_slowdown() const;
  [[nodiscard]] std::size_t moves_with(Loss loss) const;
  [[nodiscard]] double price_of(const Consumer& consumer) const { return request().price_of(fleet_, consumer); }
  [[nodiscard]] Losses losses_of(const Consumer& consumer) const { return {fleet_, consumer, context_->start}; }
  // As `Chain::moving`, and barred from where its moves have failed.
  [[nodiscard]] Workload moving(const Consumer& consumer) const;

  // Those that run there, as opposed to holding something of it.
  [[nodiscard]] std::vector<Cow<Consumer>> residents(NodeId node) const;
  // Empty if it may move. No workload moves twice.
  [[nodiscard]] std::string_view why_fixed(const Consumer& consumer, Need need) const;
  [[nodiscard]] bool has_moved(const Consumer& consumer) const { return moved_.find(consumer.uuid) != nullptr; }
  // With those that must share its node; if `across_domain`, also with those that must share its rack or zone.
  [[nodiscard]] MoveUnit unit_of(const Cow<Consumer>& consumer, bool across_domain = false) const;

  // Other nodes that admit the unit's first, the cheapest first; those that would cost it a Loss only if
  // there are no others. Null stands for all open nodes.
  std::vector<Offer> offers(const MoveUnit& unit, std::size_t most, const NodeSet* among = nullptr);
  // The other nodes that the filters pass, and on which the unit would lose nothing.
  NodeSet harmless_targets(const MoveUnit& unit, const NodeSet& among);
  // False, with nothing changed, if the budget, the chain or one of the workloads forbids it.
  // `planned` is what a single workload should hold there.
  bool try_move(const MoveUnit& unit, NodeId to, const Motive& motive, const AmountsByProvider& planned = {});
  // To the cheapest node that takes the whole unit.
  bool try_cheapest(const MoveUnit& unit, const Motive& motive, const NodeSet* among = nullptr);

  // From here on, what the goal adds must leave every domain covered that is covered now.
  void keep_failover_from_here();
  // A goal calls this after each step or steps that stand by themselves, with the nodes that are now to be switched
  // off. If it returns false they end failover, and the proposal is of no more use.
  [[nodiscard]] bool settle(std::span<const NodeId> off = {});
  // Undoes so many of the last settled steps.
  void take_back(std::size_t count);
  [[nodiscard]] std::size_t settled_count() const { return settled_.size(); }
  [[nodiscard]] std::vector<NodeId> switched_off() const;
  [[nodiscard]] const Fleet& before_the_goal() const { return failover_->start; }
  [[nodiscard]] bool has_forced_moves() const {
    return (failover_ ? failover_->steps : steps_.size()) > 0 ||
           (!steps_.empty() && steps_.last().second.why == "rule");
  }

 private:
  struct FailoverWatch {
    Fleet start;
    std::size_t steps = 0;
    std::list<Cover> covers;  // One for each scope, made at the first `settle`.
  };
  struct Settled {
    std::size_t steps = 0;  // How many there were by then.
    std::optional<NodeId> off;
  };

  const NodeSet* shortlist();
  [[nodiscard]] bool may_move(const Consumer& consumer, NodeId to, Need need) const;

  const PlanContext* context_;
  Fleet fleet_;
  std::size_t budget_;
  PersistentMap<std::size_t, Step> steps_;
  PersistentMap<Uuid, std::monostate> moved_;
  double net_gain_ = 0;
  std::shared_ptr<FailoverWatch> failover_;  // Shared with its copies.
  PersistentMap<std::size_t, Settled> settled_;
  Cow<NodeSet> shortlist_;
  std::size_t shortlisted_at_ = 0;
};

// Whether a node that has taken workloads in is within the limit; 0 is none.
bool is_within_slowdown(const Proposal& proposal, NodeId node, double limit);

}  // namespace berth
