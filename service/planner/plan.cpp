#include "service/planner/plan.h"

#include <queue>
#include <random>
#include <set>

#include "base/clock.h"
#include "base/text.h"
#include "models/slowdown/model.h"
#include "service/planner/annealing.h"
#include "service/planner/sequence.h"
#include "service/scheduler/scheduler.h"

namespace berth {
namespace {

constexpr std::size_t kLeastWorkingSet = 1500;
constexpr std::size_t kWorkingSetPerMove = 8;

class Planner {
 public:
  Planner(const Fleet& fleet, const Chain& chain, const PlanRequest& request)
      : fleet_(&fleet), chain_(&chain), request_(&request) {
    for (const auto& name : request.drain) {
      const Node* node = fleet.find_node(name);
      if (node == nullptr) invalid("drain: there is no node {}.", quote(name));
      drained_.insert(node->id);
    }
  }

  Plan run() {
    Plan plan{.chain = chain_->name, .before = mean_slowdown(*fleet_, chain_->indexes), .drains = !drained_.empty()};
    Layout layout(*fleet_, *chain_, working_set(), {drained_.begin(), drained_.end()});
    drain(layout);
    descend(layout);
    const auto greedy = layout.displacements();
    const bool anneals = layout.size() > 0 && request_->max_moves > 0 && seconds_left() > 0;
    const auto annealed = anneals ? anneal(layout, *request_, 0.8 * seconds_left()) : greedy;
    Sequence best = sequence(layout, greedy, request_->min_gain);
    Fleet result = layout.fleet();
    const auto best_merit = merit(layout);
    if (Sequence other = sequence(layout, annealed, request_->min_gain); merit(layout) < best_merit) {
      best = std::move(other);
      result = layout.fleet();
    }
    for (std::size_t at = 0; at < best.steps.size(); ++at) {
      const auto& moved = layout[best.steps[at].item];
      plan.moves.push_back({moved.original->uuid, moved.original->display_name(), name_of(moved.origin),
                            name_of(best.steps[at].to), best.gains[at]});
    }
    plan.gain = 0 - best.cost_change;
    plan.after = plan.moves.empty() ? plan.before : mean_slowdown(result, chain_->indexes);
    list_stranded(result, plan);
    plan.reason = explain(plan, layout.size());
    return plan;
  }

 private:
  [[nodiscard]] double seconds_left() const { return request_->time_limit_seconds - watch_.seconds(); }
  [[nodiscard]] const std::string& name_of(NodeId node) const { return fleet_->node(node).root().name; }

  // Lower is better: first what is left to drain, then the cost with each move's price.
  [[nodiscard]] std::pair<std::size_t, double> merit(const Layout& layout) const {
    std::size_t left = 0;
    for (const NodeId node : drained_) left += layout.items_on(node).size();
    return {left,
            layout.cost_change() + ((request_->min_gain + kNoticeableGain) * static_cast<double>(layout.displaced()))};
  }

  // In a large fleet: all that must be drained, those that do and suffer most harm, and a random sample of the rest.
  std::vector<Cow<Consumer>> working_set() {
    const std::set<Uuid> only(request_->only.begin(), request_->only.end());
    SlowdownModel model(*fleet_, chain_->indexes);
    std::vector<Cow<Consumer>> chosen;
    std::vector<std::pair<float, const Cow<Consumer>*>> others;
    fleet_->for_each_node([&](const Node& node) {
      node.consumers.for_each([&](const Uuid& uuid, const Cow<Consumer>& consumer) {
        const Residence home = fleet_->residences(*consumer).front();
        const bool must_go = drained_.contains(node.id);
        if (home.node != node.id || (!must_go && !only.empty() && !only.contains(uuid))) return;
        if (!why_it_stays(*fleet_, *consumer).empty() || (request_->is_cooling_down(*consumer) && !must_go)) {
          ++held_;
        } else if (must_go) {
          chosen.push_back(consumer);
        } else {
          others.emplace_back(model.burden(node, occupant_of(*fleet_, *consumer, home)), &consumer);
        }
      });
    });
    const std::size_t room = std::max(kLeastWorkingSet, kWorkingSetPerMove * request_->max_moves);
    if (others.size() > room) {
      std::mt19937_64 random(request_->seed);
      std::ranges::shuffle(others, random);
      const auto worst = others.begin() + static_cast<std::ptrdiff_t>(room * 2 / 3);
      std::ranges::nth_element(others, worst, std::greater(), [](const auto& entry) { return entry.first; });
      std::shuffle(worst, others.end(), random);
      others.resize(room);
    }
    // The time limit may end the first pass over them, which costs most where there is demand to weigh.
    if (fleet_->typical_demand() != nullptr)
      std::ranges::stable_sort(others, std::greater(), [](const auto& entry) { return entry.first; });
    for (const auto& [cost, consumer] : others) chosen.push_back(*consumer);
    return chosen;
  }

  // Largest first, while there is still room for them.
  void drain(Layout& layout) const {
    std::vector<Layout::Item> leaving;
    for (const NodeId node : drained_)
      leaving.insert(leaving.end(), layout.items_on(node).begin(), layout.items_on(node).end());
    std::ranges::stable_sort(leaving, std::greater(), [&](auto item) {
      return std::pair(layout[item].cohort.vcpus, layout[item].workload.amount(kMemoryMb));
    });
    for (const auto item : leaving) {
      if (layout.displaced() == request_->max_moves) return;
      if (const auto offer = layout.best_offer(item)) layout.try_steps(std::array{Layout::Step{item, offer->node}});
    }
  }

  // Takes the best move again and again. An offer is checked when its turn comes, since earlier moves change it.
  void descend(Layout& layout) {
    const double price = request_->min_gain + kNoticeableGain;
    std::priority_queue<std::pair<float, Layout::Item>> queue;
    for (Layout::Item item = 0; item < layout.size() && seconds_left() > request_->time_limit_seconds / 2; ++item) {
      const auto offer = layout.is_displaced(item) ? std::nullopt : layout.best_offer(item);
      if (offer && (!best_single_ || offer->gain > best_single_->gain)) {
        best_single_ = {layout[item].original->uuid, layout[item].original->display_name(), "", name_of(offer->node),
                        offer->gain};
      }
      if (offer && offer->gain > price) queue.emplace(offer->gain, item);
    }
    while (!queue.empty() && layout.displaced() < request_->max_moves && seconds_left() > 0) {
      const Layout::Item item = queue.top().second;
      queue.pop();
      const auto offer = layout.best_offer(item);
      if (!offer || offer->gain <= price) continue;
      if (!queue.empty() && offer->gain < 0.98F * queue.top().first) {
        queue.emplace(offer->gain, item);
      } else {
        layout.try_steps(std::array{Layout::Step{item, offer->node}});
      }
    }
  }

  void list_stranded(const Fleet& result, Plan& plan) const {
    for (const NodeId node : drained_) {
      result.node(node).consumers.for_each([&](const Uuid&, const Cow<Consumer>& consumer) {
        std::string_view why = why_it_stays(result, *consumer);
        if (why.empty())
          why = plan.moves.size() == request_->max_moves ? "max_moves is used up" : "no other node admits it";
        plan.stranded.emplace_back(consumer->display_name(), why);
      });
    }
  }

  [[nodiscard]] std::string explain(const Plan& plan, std::size_t movable) const {
    std::string reason;
    if (!plan.moves.empty()) {
      reason = fmt::format("The moves change the summed cost by {:+.4g}.", -plan.gain);
    } else if (request_->max_moves == 0) {
      reason = "max_moves is 0.";
    } else if (movable == 0) {
      reason = "No workload may move.";
    } else if (!best_single_) {
      reason = "No workload has another node that admits it.";
    } else {
      reason = fmt::format(
          "No move gains more than min_gain, {}. The best, of {} to {}, would change the summed cost by {:+.4g}.",
          request_->min_gain, quote(best_single_->name), quote(best_single_->to), 0 - best_single_->gain);
    }
    if (movable > 0 && !knows_of_slowdown(*fleet_))
      reason += " Slowdown is unknown: there are no samples, matrix or levels.";
    if (held_ > 0) reason += fmt::format(" Pinned, on the move or cooling down: {}.", held_);
    if (!plan.stranded.empty()) reason += fmt::format(" Left on drained nodes: {}.", plan.stranded.size());
    return reason;
  }

  const Fleet* fleet_;
  const Chain* chain_;
  const PlanRequest* request_;
  Stopwatch watch_;
  std::set<NodeId> drained_;
  std::size_t held_ = 0;
  std::optional<PlannedMove> best_single_;
};

[[noreturn]] void refuse_plan(const PlannedMove& move, std::string_view why) {
  throw Error(
      Fault::kConflict,
      fmt::format("The plan no longer holds: {} cannot move to {}, as {}.", quote(move.name), quote(move.to), why),
      "berth.stale_plan");
}

}  // namespace

std::string_view why_it_stays(const Fleet& fleet, const Consumer& consumer) {
  if (consumer.constraints().pinned) return "it is pinned";
  if (consumer.move || consumer.type.text() == "MIGRATION" || fleet.residences(consumer).size() > 1)
    return "it is on the move";
  return {};
}

Plan make_plan(const Fleet& fleet, const Chain& chain, const PlanRequest& request) {
  if (chain.min_max)
    invalid("chain: {} scales its costs for each decision, so they cannot be summed over a plan.", quote(chain.name));
  return Planner(fleet, chain, request).run();
}

void apply_plan(Transaction& transaction, const Chain& chain, const Plan& plan) {
  const Fleet& fleet = transaction.fleet();
  double gain = 0;
  for (const auto& move : plan.moves) {
    const Consumer* current = fleet.consumer(move.workload);
    const Node* target = fleet.find_node(move.to);
    if (current == nullptr || target == nullptr) refuse_plan(move, "one of them is gone");
    const NodeId home = fleet.residences(*current).front().node;
    const NodeId to = target->id;
    if (fleet.node(home).root().name != move.from) refuse_plan(move, "it has left " + quote(move.from));
    if (const auto why = why_it_stays(fleet, *current); !why.empty()) refuse_plan(move, why);
    Consumer consumer = *current;
    const Workload workload = consumer.workload();
    Fleet without = fleet;
    without.apply(DropConsumer{consumer.uuid});
    Evaluation evaluation(without, chain, workload, false, home);
    if (!evaluation.admits(to)) refuse_plan(move, "the node no longer admits it");
    gain += evaluation.cost(home) - evaluation.cost(to);
    consumer.allocations = fit(without, without.node(to), workload);
    consumer.moved_at = transaction.now();
    transaction.write_consumer(std::move(consumer));
  }
  if (!plan.drains && !plan.rescues && gain < -kNoticeableGain)
    refuse_plan(plan.moves.front(), "the moves would now raise the summed cost");
}

}  // namespace berth
