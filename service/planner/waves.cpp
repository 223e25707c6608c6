#include "service/planner/waves.h"

#include <list>

#include "service/planner/reasons.h"
#include "service/scheduler/moves.h"

namespace berth {
namespace {

using PlanStep = Proposal::Step;

// One wave in the making: the fleet with both ends of each of its moves held.
class Wave {
 public:
  Wave(Fleet fleet, const PlanContext& context) : held_(std::move(fleet)), context_(&context) {}

  // Steps are offered in the proposal's order. The first always joins: all before it are done, and none after it has
  // taken its room, since a step that must wait holds back later ones that draw on the same providers or group.
  bool admit(const PlanStep& step) {
    const bool joins =
        sources_.empty() ? (hold(step), true) : !is_held_back(step) && is_within_limits(step) && fits(step);
    for (const Relocation& move : step.moves) {
      if (joins) {
        ++sources_[move.from];
        ++targets_[*move.to];
        continue;
      }
      for (const Uuid& provider : new_providers(move)) awaited_providers_.insert(provider);
      if (const auto& group = move.before->constraints().group) awaited_groups_.insert(group->name);
    }
    return joins;
  }

 private:
  [[nodiscard]] std::vector<Uuid> new_providers(const Relocation& move) const {
    std::vector<Uuid> providers{held_.node(*move.to).root().uuid};
    for (const Allocation& held : move.after->allocations) {
      if (std::ranges::count(move.before->allocations, held) == 0) providers.push_back(held.provider);
    }
    return providers;
  }

  [[nodiscard]] bool is_held_back(const PlanStep& step) const {
    return std::ranges::any_of(step.moves, [this](const Relocation& move) {
      const auto& group = move.before->constraints().group;
      return (group && awaited_groups_.contains(group->name)) ||
             std::ranges::any_of(new_providers(move),
                                 [this](const Uuid& each) { return awaited_providers_.contains(each); });
    });
  }

  // A group moves in one wave even if it is larger than the limits, but then has its nodes to itself.
  bool is_within_limits(const PlanStep& step) {
    const auto has_room = [&](std::map<NodeId, std::size_t>& counts, NodeId node, std::size_t limit) {
      const auto found = counts.find(node);
      return found == counts.end() || found->second + step.moves.size() <= limit;
    };
    return std::ranges::all_of(step.moves, [&](const Relocation& move) {
      // Nothing is copied from a node that is down.
      return (held_.node(move.from).is_down() || has_room(sources_, move.from, context_->request.max_per_source)) &&
             has_room(targets_, *move.to, context_->request.max_per_target);
    });
  }

  void hold(const PlanStep& step) {
    for (const Relocation& move : step.moves) {
      Consumer moving = *move.before;
      moving.move = Cow(Move{move.before->allocations, move.after->allocations});
      moving.allocations = held_during(*moving.move);
      held_.apply(PutConsumer{Cow(std::move(moving))});
    }
  }

  bool fits(const PlanStep& step) {
    std::vector<Relocation> moves = step.moves;
    const auto has_room = [&](const Relocation& move) {
      return std::ranges::all_of(move.after->allocations, [&](const Allocation& held) {
        return std::ranges::count(move.before->allocations, held) > 0 ||
               held_.provider(held.provider)->inventory(held.resource)->free() >= 0;
      });
    };
    if (!move_together(held_, context_->chain, moves)) return false;
    hold(step);
    if (std::ranges::all_of(step.moves, has_room)) return true;
    for (const Relocation& move : step.moves) held_.apply(PutConsumer{move.before});
    return false;
  }

  Fleet held_;
  const PlanContext* context_;
  std::map<NodeId, std::size_t> sources_;
  std::map<NodeId, std::size_t> targets_;
  std::set<Uuid> awaited_providers_;
  std::set<std::string> awaited_groups_;
};

CoreUse predicted_use(const Node& node) {
  const NodeDemand& demand = *node.demand;
  const float wanted = weighted_sum(demand.runnable.mean, demand.weights());
  Hourly<float> waiting = waiting_shares(demand.runnable, {}, demand.cores);
  std::ranges::transform(waiting, demand.runnable.mean, waiting.begin(), std::multiplies());
  return {100 * wanted / shared_cores(node), wanted > 0 ? 100 * weighted_sum(waiting, demand.weights()) / wanted : 0,
          wanted};
}

}  // namespace

void write_moves(const Proposal& proposal, Plan& plan) {
  const PlanContext& context = proposal.context();
  std::list<PlanStep> waiting;
  proposal.steps().for_each([&](std::size_t /*index*/, const PlanStep& step) { waiting.push_back(step); });
  Fleet fleet = context.start;
  const auto name_of = [&](NodeId node) { return context.start.node(node).root().name; };
  std::set<NodeId> touched;
  for (std::int64_t number = 1; !waiting.empty(); ++number) {
    Wave wave(fleet, context);
    for (auto step = waiting.begin(); step != waiting.end();) {
      if (!wave.admit(*step)) {
        ++step;
        continue;
      }
      const Fleet before = fleet;
      repeat_moves(fleet, context.chain, step->moves);
      for (const Relocation& move : step->moves) {
        plan.moves.push_back({move.before->uuid, move.before->display_name(), name_of(move.from), name_of(*move.to),
                              move.gain, number, std::string(fleet.node(move.from).is_down() ? kEvacuate : step->why),
                              reason_for(proposal, *step, move, before, fleet),
                              by_provider(fleet, move.after->allocations)});
        plan.gain += move.gain;
        touched.insert({move.from, *move.to});
      }
      step = waiting.erase(step);
    }
  }
  add_cautions(proposal, plan);
  plan.before = context.fleet_slowdown.mean();
  plan.after = proposal.mean_slowdown();
  for (const NodeId id : touched) {
    if (is_measured(context.start.node(id)) || is_measured(fleet.node(id)))
      plan.predicted.push_back({name_of(id), predicted_use(context.start.node(id)), predicted_use(fleet.node(id))});
  }
}

}  // namespace berth
