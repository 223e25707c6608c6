// The goal `slowdown`: lower the fleet's summed cost, by moves that each earn their price.
#include <queue>
#include <random>

#include "base/text.h"
#include "models/slowdown/memory_limit.h"
#include "service/planner/annealing.h"
#include "service/planner/failover_check.h"
#include "service/planner/goal.h"
#include "service/planner/rules.h"
#include "service/planner/sequence.h"

namespace berth {
namespace {

constexpr Motive kSlowdownMotive{"slowdown"};
constexpr std::size_t kLeastWorkingSet = 1500;
constexpr std::size_t kWorkingSetPerMove = 8;
// The working set is drawn from this many times as many workloads, those of the nodes that suffer most.
constexpr std::size_t kSurveyedPerChosen = 12;
// Annealing runs for 2, 8, 32... moves. The plan is the best of those, cut to the budget or filled up to it.
constexpr std::size_t kFirstAnnealingBudget = 2;
constexpr std::size_t kAnnealingBudgetFactor = 4;
constexpr std::size_t kTargetsTriedForAGroup = 16;
constexpr std::size_t kNextBestTried = 4;

class SlowdownSearch {
 public:
  explicit SlowdownSearch(const Proposal& start) : start_(start) {}

  Proposal run() {
    choose_working_set();
    std::vector<std::size_t> budgets{kFirstAnnealingBudget};
    while (budgets.back() < std::min(start_.moves_left(), movable_))
      budgets.push_back(budgets.back() * kAnnealingBudgetFactor);
    rate_units();
    Proposal greedy = start_;
    greedy.set_budget(start_.size() + std::max(budgets.back(), start_.moves_left()));
    descend(greedy);
    const Route greedy_route = route_of(greedy);
    Proposal best = follow(greedy_route);
    for (auto budget = budgets.rbegin(); budget != budgets.rend() && start_.time_left() > 0.1; ++budget) {
      Proposal other = follow(annealed(greedy_route, *budget));
      if (other.net_gain() > best.net_gain()) best = std::move(other);
    }
    return start_.request().only.empty() ? leaving_moves_for_memory(best) : best;
  }

  [[nodiscard]] std::string explain(const Proposal& result) const {
    const PlanRequest& request = start_.request();
    std::string reason;
    if (result.size() > start_.size()) {
      reason = fmt::format("Moves that lower the summed cost: {}.", result.size() - start_.size());
    } else if (gave_way_to_memory_) {
      reason = "Nodes past their memory come first, so moves that would lower the summed cost wait for the next plan.";
    } else if (units_.empty()) {
      reason = "No workload may move.";
    } else if (best_name_.empty() && start_.context().ran_out_of_time) {
      reason = "The time ran out before a move that lowers the summed cost was found.";
    } else if (best_name_.empty()) {
      reason = "No workload has another node that admits it.";
    } else if (!ratings_.empty()) {
      reason = fmt::format("No move that would gain could be made. The best was of {} to {}.", quote(best_name_),
                           quote(start_.fleet().node(best_offer_.node).root().name));
    } else {
      reason = fmt::format(
          "No move gains more than min_gain, {}, and the share for what it copies. The best, of {} to {}, would change "
          "the "
          "summed cost by {:+.4g}.",
          request.min_gain, quote(best_name_), quote(start_.fleet().node(best_offer_.node).root().name),
          0 - best_offer_.gain);
    }
    if (!units_.empty() && !knows_of_slowdown(start_.fleet()))
      reason += " Slowdown is unknown: there are no samples, matrix or levels.";
    return reason;
  }

 private:
  using Route = std::vector<std::pair<MoveUnit, NodeId>>;
  using Rated = std::pair<double, std::size_t>;  // A unit's net gain for each move, and its index.

  // Those that do and suffer most harm, and a random sample of the rest.
  void choose_working_set() {
    const std::size_t room = std::max(kLeastWorkingSet, kWorkingSetPerMove * start_.request().max_moves);
    std::mt19937_64 random(start_.request().seed);
    auto burdened = survey(kSurveyedPerChosen * room, random);
    const auto burden = [](const auto& entry) { return entry.first; };
    if (burdened.size() > room) {
      std::ranges::shuffle(burdened, random);
      const auto worst = burdened.begin() + static_cast<std::ptrdiff_t>(room * 2 / 3);
      std::ranges::nth_element(burdened, worst, std::greater(), burden);
      std::shuffle(worst, burdened.end(), random);
      burdened.resize(room);
    }
    // The time limit may end the first pass over them, which costs most where there is demand to weigh.
    if (start_.fleet().typical_demand() != nullptr) std::ranges::stable_sort(burdened, std::greater(), burden);
    std::set<Uuid> taken;
    for (const auto& [harm, consumer] : burdened) {
      MoveUnit unit = start_.unit_of(consumer);
      if (!taken.insert(unit.front()->uuid).second) continue;
      movable_ += unit.size();
      units_.push_back(std::move(unit));
    }
  }

  std::vector<std::pair<float, Cow<Consumer>>> survey(std::size_t enough, std::mt19937_64& random) {
    const Fleet& fleet = start_.fleet();
    std::vector<NodeId> nodes;
    fleet.for_each_node([&](const Node& node) { nodes.push_back(node.id); });
    if (fleet.consumers().size() > enough) {
      std::ranges::shuffle(nodes, random);
      std::ranges::stable_sort(nodes, std::greater(), [&](NodeId id) { return start_.context().slowdown[id].excess; });
    }
    SlowdownModel model(fleet, start_.chain().indexes);
    std::vector<std::pair<float, Cow<Consumer>>> found;
    for (std::size_t at = 0; at < nodes.size() && found.size() < enough; ++at) {
      const Node& node = fleet.node(nodes[at]);
      for (const auto& consumer : start_.residents(node.id)) {
        // With its samples set aside, only a guess would speak for moving it.
        const bool is_unknown = fleet.set_aside().find(consumer->uuid) != nullptr && !knows_of_pairs(fleet);
        if (is_unknown || !start_.why_fixed(*consumer, Need::kGoal).empty()) continue;
        found.emplace_back(model.burden(node, occupant_of(fleet, *consumer, fleet.residences(*consumer).front())),
                           consumer);
      }
    }
    return found;
  }

  // The unit's best node, and what each of its moves there would gain beyond its price.
  std::optional<std::pair<double, NodeId>> best_move(Proposal& proposal, const MoveUnit& unit) {
    if (proposal.has_moved(*unit.front())) return std::nullopt;
    const bool is_simple = unit.size() == 1 && !proposal.request().left_lately.contains(unit[0]->uuid);
    std::optional<std::pair<double, NodeId>> best;
    for (const auto& offer : proposal.offers(unit, is_simple ? 1 : kTargetsTriedForAGroup)) {
      if (proposal.losses_of(*unit.front()).at(offer.node) != Loss::kNone) continue;
      double net = offer.gain - proposal.price_of(*unit.front());
      if (!is_simple) {
        Proposal trial = proposal;
        if (!trial.try_move(unit, offer.node, kSlowdownMotive)) continue;
        net = (trial.net_gain() - proposal.net_gain()) / static_cast<double>(trial.size() - proposal.size());
      }
      if (!best || net > best->first) best = {net, offer.node};
    }
    return best;
  }

  void rate_units() {
    Proposal proposal = start_;
    proposal.set_budget(SIZE_MAX);
    const double until = start_.time_left() / 2;
    for (std::size_t at = 0; at < units_.size() && start_.has_time(until); ++at) {
      const auto move = best_move(proposal, units_[at]);
      if (!move) continue;
      if (move->first > 0) ratings_.emplace(move->first, at);
      const auto gain = static_cast<float>(move->first + start_.price_of(*units_[at].front()));
      if (!best_name_.empty() && gain <= best_offer_.gain) continue;
      best_name_ = units_[at].front()->display_name();
      best_offer_ = {move->second, gain};
    }
  }

  // Takes the best move again and again. A rating is checked when its turn comes, since earlier moves change it.
  void descend(Proposal& proposal) {
    for (auto queue = ratings_; !queue.empty() && proposal.moves_left() > 0 && proposal.has_time();) {
      const std::size_t at = queue.top().second;
      queue.pop();
      const auto move = best_move(proposal, units_[at]);
      if (!move || move->first <= 0) continue;
      if (!queue.empty() && move->first < 0.98 * queue.top().first) {
        queue.emplace(move->first, at);
      } else if (!take(proposal, units_[at], move->second)) {
        take_next_best(proposal, units_[at]);
      }
    }
  }

  static bool take(Proposal& proposal, const MoveUnit& unit, NodeId to, double least_net_gain = -INFINITY) {
    Proposal trial = proposal;
    if (!trial.try_move(unit, to, kSlowdownMotive) || trial.net_gain() <= least_net_gain || !trial.settle())
      return false;
    proposal = std::move(trial);
    return true;
  }

  // The best node is often the one whose room a failure would need.
  static void take_next_best(Proposal& proposal, const MoveUnit& unit) {
    for (const auto& offer : proposal.offers(unit, kNextBestTried)) {
      if (take(proposal, unit, offer.node, proposal.net_gain())) return;
    }
  }

  [[nodiscard]] Route route_of(const Proposal& proposal) const {
    Route route;
    proposal.steps().scan_from(start_.steps().size(), [&](std::size_t /*index*/, const Proposal::Step& step) {
      route.emplace_back(start_.unit_of(step.moves.front().before), *step.moves.front().to);
      return true;
    });
    return route;
  }

  // The route's best beginning within the budget, and then what more greed finds.
  Proposal follow(const Route& route) {
    Proposal best = start_;
    Proposal walked = start_;
    for (const auto& [unit, node] : route) {
      if (unit.size() > walked.moves_left()) break;
      if (take(walked, unit, node) && walked.net_gain() > best.net_gain()) best = walked;
    }
    descend(best);
    return best;
  }

  // Gives up steps until the budget can relieve the nodes that are past their memory. A plan that is mostly for them
  // stands: it lessens every shortage, where mending would spend everything on the fullest.
  [[nodiscard]] Proposal leaving_moves_for_memory(Proposal proposal) {
    const Route route = route_of(proposal);
    const auto for_memory = std::ranges::count_if(route, [this](const auto& step) {
      return is_past_its_memory(start_.fleet().node(home_of(start_.fleet(), *step.first.front())));
    });
    if (2 * for_memory > std::ssize(route)) return proposal;
    while (proposal.size() > start_.size()) {
      const std::size_t lacking = moves_lacking_for_memory(proposal);
      if (lacking == 0) break;
      proposal = without_least_needed(proposal, lacking);
      gave_way_to_memory_ = true;
    }
    return proposal;
  }

  // The steps that are needed least are those whose workloads could go home at the least cost.
  [[nodiscard]] Proposal without_least_needed(Proposal proposal, std::size_t count) const {
    const Route route = route_of(proposal);
    std::vector<std::pair<float, std::size_t>> by_need;
    for (const auto& [unit, node] : route) {
      NodeSet home;
      home.insert(home_of(start_.fleet(), *unit.front()));
      const auto back = proposal.offers(proposal.unit_of(*proposal.fleet().consumers().find(unit[0]->uuid)), 1, &home);
      by_need.emplace_back(back.empty() ? INFINITY : -back.front().gain, by_need.size());
    }
    std::ranges::sort(by_need);
    const auto kept = std::span(by_need).subspan(std::min(count, by_need.size()));
    std::ranges::sort(kept, {}, [](const auto& each) { return each.second; });
    Proposal shorter = start_;
    for (const auto& [need, at] : kept) take(shorter, route[at].first, route[at].second);
    return shorter;
  }

  // Groups, and workloads that may not go everywhere, are left to greed.
  Route annealed(const Route& greedy, std::size_t budget) {
    std::vector<Cow<Consumer>> singles;
    std::map<Uuid, Layout::Item> items;
    for (const MoveUnit& unit : units_) {
      const auto& group = unit[0]->constraints().group;
      if (unit.size() > 1 || (group && group->is_soft()) || start_.request().left_lately.contains(unit[0]->uuid) ||
          start_.request().restraints.contains(unit[0]->uuid))
        continue;
      items.emplace(unit[0]->uuid, singles.size());
      singles.push_back(unit[0]);
    }
    if (singles.empty()) return {};
    Layout layout(start_.fleet(), start_.chain(), start_.request(), singles, start_.context().open);
    for (const auto& [unit, node] : greedy) {
      const auto item = items.find(unit[0]->uuid);
      if (item != items.end() && layout.displaced() < budget)
        layout.try_steps(std::array{Layout::Step{item->second, node}});
    }
    const double seconds = 0.6 * start_.time_left() * start_.request().time_limit_seconds;
    Route route;
    Annealed found = anneal(layout, start_.request(), budget, seconds);
    start_.context().ran_out_of_time |= found.was_hurried;
    for (const auto& [item, node] : sequence(layout, std::move(found.displacements)))
      route.emplace_back(MoveUnit{singles[item]}, node);
    return route;
  }

  Proposal start_;
  std::vector<MoveUnit> units_;
  std::size_t movable_ = 0;
  std::priority_queue<Rated> ratings_;
  std::string best_name_;
  Proposal::Offer best_offer_;
  bool gave_way_to_memory_ = false;
};

void lower_slowdown(Proposal& proposal, Plan& plan) {
  if (proposal.moves_left() == 0) return;
  SlowdownSearch search(proposal);
  proposal = search.run();
  take_back_what_uncovers(proposal, plan);
  plan.say(search.explain(proposal));
}

std::string explain_slowdown(const Fleet& before, const Fleet& after, const Chain& chain, const Relocation& move) {
  const Slowdown own = predicted_slowdown(before, *move.before, chain.indexes);
  if (own.source == SlowdownSource::kUnknown)
    return fmt::format("It lowers the chain's summed cost by {:.3g}.", move.gain);
  const Node& source = before.node(move.from);
  SlowdownModel model(before, chain.indexes);
  const auto occupant = [&](const Consumer& each) {
    return occupant_of(before, each, {move.from, each.workload().vcpus()});
  };
  const Occupant mover = occupant(*move.before);
  std::string worst;
  float most = 0;
  source.consumers.for_each([&](const Uuid& uuid, const Cow<Consumer>& each) {
    if (uuid == move.before->uuid || home_of(before, *each) != move.from) return;
    const Occupant other = occupant(*each);
    const float harm = model.harm(source, mover, other) + model.harm(source, other, mover);
    if (harm > most)
      std::tie(most, worst) = std::pair(harm, ", where its worst neighbour is " + quote(each->display_name()));
  });
  return fmt::format(
      "{}Its predicted slowdown goes from {:.3f} to {:.3f}, and the mean from {:.3f} to {:.3f} on {}{}.",
      own.source >= SlowdownSource::kMemory ? fmt::format("Its node is short of {}. ", describe(own.source)) : "",
      own.value, predicted_slowdown(after, *move.after, chain.indexes).value, model.total_on(source).mean(),
      SlowdownModel(after, chain.indexes).total_on(after.node(move.from)).mean(), quote(source.root().name), worst);
}

const GoalRegistration kSlowdownGoal(
    {.name = "slowdown", .pursue = lower_slowdown, .explain = explain_slowdown, .weighs_memory = true});

}  // namespace
}  // namespace berth
