#include "service/planner/review.h"

#include "base/text.h"
#include "service/planner/breaches.h"
#include "service/planner/goal.h"
#include "service/planner/undo.h"

namespace berth {
namespace {

// With less than this share of it left, a gain has gone.
constexpr double kGainWorthKeeping = 0.1;
constexpr std::string_view kGainGone = "the plan's gain has gone";

// Makes a plan's moves in a copy of the fleet, and notes those that cannot be made.
class Replay {
 public:
  Replay(Fleet fleet, const Chain& chain, const Plan& plan, const std::set<std::size_t>& ended, bool with_goal)
      : fleet_(std::move(fleet)), chain_(&chain), plan_(&plan) {
    // A drain alone closed its node, so whoever has opened that node again wants it used.
    const auto is_open = [&](const std::string& name) {
      const Node* node = fleet_.find_node(name);
      return node != nullptr && !node->root().has_trait(kDisabledTrait);
    };
    const bool is_called_off = plan.goal == "drain" && std::ranges::any_of(plan.drained, is_open);
    for (std::size_t at = 0; at < plan.moves.size(); ++at) {
      if (ended.contains(at)) continue;
      const PlannedMove& move = plan.moves[at];
      std::string why = is_called_off ? std::string(kCalledOff) : obstacle_to(move);
      if (why.empty() && !with_goal && move.why == plan.goal) why = kGainGone;
      if (!why.empty()) {
        review.stale.emplace(at, why);
        continue;
      }
      const Cow<Consumer> consumer = *fleet_.consumers().find(move.workload);
      if (!unit_.empty() && (plan.moves[places_[0]].wave != move.wave || !are_bound(*unit_[0].before, *consumer)))
        move_unit();
      unit_.push_back({consumer, home_of(fleet_, *consumer), fleet_.find_node(move.to)->id, {}, 0, move.allocations});
      places_.push_back(at);
    }
    if (!unit_.empty()) move_unit();
  }

  [[nodiscard]] const Fleet& fleet() const { return fleet_; }

  Review review;
  std::size_t goal_moves = 0;  // These three are of the goal's moves that hold.
  double planned_gain = 0;
  double gain = 0;

 private:
  [[nodiscard]] std::string obstacle_to(const PlannedMove& move) const {
    const Consumer* consumer = fleet_.consumer(move.workload);
    if (consumer == nullptr) return "it is gone";
    const Node* target = fleet_.find_node(move.to);
    if (target == nullptr) return "the node is gone";
    const Node& source = fleet_.node(home_of(fleet_, *consumer));
    if (source.root().name != move.from) return "it has left " + quote(move.from);
    if (source.is_down() != (move.why == kEvacuate))
      return source.is_down() ? "its node is down" : "its node is up again";
    if (move.why == plan_->goal && move.why != "drain" && move.why != kUndoCause && consumer->constraints().stopped)
      return "it is stopped";
    if (!target->is_open()) return "the node is closed";
    return std::string(why_it_stays(fleet_, *consumer));
  }

  void move_unit() {
    const std::string& motive = plan_->moves[places_[0]].why;
    const auto is_needed = [this](const Relocation& move) {
      return !broken_rule(fleet_, *chain_, *move.before).empty();
    };
    std::string_view why =
        motive == "rule" && std::ranges::none_of(unit_, is_needed) ? "its rule is no longer broken" : "";
    if (why.empty() && !move_together(fleet_, *chain_, unit_)) why = "the node no longer admits it";
    for (std::size_t at = 0; at < unit_.size(); ++at) {
      why.empty() ? review.holding.push_back(unit_[at]) : void(review.stale.emplace(places_[at], why));
      if (!why.empty() || motive != plan_->goal) continue;
      ++goal_moves;
      planned_gain += plan_->moves[places_[at]].gain;
      gain += unit_[at].gain;
    }
    unit_.clear();
    places_.clear();
  }

  Fleet fleet_;
  const Chain* chain_;
  const Plan* plan_;
  std::vector<Relocation> unit_;
  std::vector<std::size_t> places_;
};

}  // namespace

std::string Review::objection(const Plan& plan) const {
  for (const auto& [at, why] : stale) {
    if (why != kGainGone) {
      return fmt::format("The plan no longer holds: {} cannot move to {}, as {}.", quote(plan.moves[at].name),
                         quote(plan.moves[at].to), why);
    }
  }
  return has_lost_its_gain ? "The plan no longer holds: its gain has gone." : "";
}

Review review_plan(const Fleet& fleet, const Chain& chain, const Plan& plan, const std::set<std::size_t>& ended) {
  const Replay whole(fleet, chain, plan, ended, true);
  const Goal* goal = find_goal(plan.goal);
  if (goal == nullptr || whole.goal_moves == 0 || (goal->score == nullptr && !goal->score_name.empty()))
    return whole.review;
  if (goal->score == nullptr && whole.gain > std::max(kGainWorthKeeping * whole.planned_gain, 0.0)) return whole.review;
  Replay rest(fleet, chain, plan, ended, false);
  if (goal->score != nullptr) {
    // What the plan says that it gains includes the moves that it was forced to make.
    const double share = rest.review.holding.empty()
                             ? static_cast<double>(whole.goal_moves) / static_cast<double>(plan.moves.size())
                             : 0;
    const double least = ended.empty() ? kGainWorthKeeping * share * (plan.score_before - plan.score_after) : 0;
    if (goal->score(rest.fleet()) - goal->score(whole.fleet()) > std::max(least, 0.0)) return whole.review;
  }
  rest.review.has_lost_its_gain = true;
  for (const auto& [at, why] : whole.review.stale) rest.review.stale.insert_or_assign(at, why);
  return rest.review;
}

void record_moves(Transaction& transaction, const Review& review) {
  for (const Relocation& move : review.holding) {
    Consumer consumer = *move.after;
    consumer.moved_at = transaction.now();
    transaction.write_consumer(std::move(consumer));
  }
}

void apply_plan(Transaction& transaction, const Chain& chain, const Plan& plan) {
  const Review review = review_plan(transaction.fleet(), chain, plan);
  if (const std::string why = review.objection(plan); !why.empty())
    throw Error(Fault::kConflict, why, "berth.stale_plan");
  record_moves(transaction, review);
}

}  // namespace berth
