// The goal `defragment`: the fewest and cheapest moves after which more of a given workload fit.
#include "base/text.h"
#include "service/planner/failover_check.h"
#include "service/planner/gains.h"
#include "service/planner/goal.h"

namespace berth {
namespace {

constexpr Motive kDefragmentMotive{"defragment"};
constexpr double kSlowdownOfRoom = 1.05;
// The search is repeated without the moves that the chain or failover has turned down.
constexpr int kDefragmentPasses = 8;

class Defragmentation {
 public:
  explicit Defragmentation(Proposal& proposal) : proposal_(&proposal), cells_(proposal, Need::kGoal) {
    const auto kind = cells_.add_wanted(proposal.request().wanted.value());
    if (!kind || !could_hold(proposal)) invalid("workload: no open node could hold it, even if that node were empty.");
    wanted_ = *kind;
  }

  int room() {
    int sum = 0;
    for (const NodeId node : cells_.nodes()) sum += room_on(node);
    return sum;
  }

  // No moves could make more room than the free amounts come to in all.
  [[nodiscard]] std::int64_t bound() const {
    double most = INFINITY;
    for (const auto& [resource, amount] : proposal_->request().wanted.value().resources) {
      double free = 0;
      for (const NodeId node : cells_.nodes()) {
        const ResourceColumns& columns = cells_.fleet().page_of(node).resource(resource);
        free += std::max(columns.capacity[node % kPageRows] - columns.used[node % kPageRows], 0.0F);
      }
      if (!cells_.fleet().is_shared(resource)) most = std::min(most, free / static_cast<double>(amount));
    }
    return static_cast<std::int64_t>(most + 1e-6);
  }

  void run(int enough) {
    const int start = room();
    for (int pass = 0; pass < kDefragmentPasses && room() - start < enough && proposal_->has_time(); ++pass) {
      if (replay(search(enough - (room() - start)))) return;
    }
  }

 private:
  [[nodiscard]] bool could_hold(const Proposal& proposal) const {
    const Workload& wanted = proposal.request().wanted.value();
    const Chain rules = proposal.chain().reading_at_most(Reads::kNode);
    Fleet fleet = proposal.fleet();
    const NodeSet allowed = Evaluation(fleet, rules, wanted, false).passing(proposal.context().open);
    return std::ranges::any_of(cells_.nodes(), [&](NodeId node) {
      const auto is_large_enough = [&](const Amount& each) {
        return fleet.is_shared(each.resource) ||
               static_cast<float>(each.amount) <=
                   fleet.page_of(node).resource(each.resource).capacity[node % kPageRows];
      };
      return allowed.contains(node) && std::ranges::all_of(wanted.resources, is_large_enough) &&
             Trial(fleet, rules, proposal.residents(node)).weigh(wanted).admits(node);
    });
  }

  int room_on(NodeId node) { return cells_.allows(wanted_, node) ? cells_.room(wanted_, node) : 0; }

  int gain_of(std::span<const Cells::Hop> made) {
    const std::vector<Cells::Hop> hops(made.begin(), made.end());
    std::set<NodeId> touched;
    for (const Cells::Hop& hop : hops) touched.insert({hop.from, hop.to});
    int gain = 0;
    for (const NodeId node : touched) gain += room_on(node);
    cells_.undo_to(cells_.hops().size() - hops.size());
    for (const NodeId node : touched) gain -= room_on(node);
    for (const Cells::Hop& hop : hops) cells_.move(hop.item, hop.to, hop.spots);
    return gain;
  }

  std::vector<GainStep> search(int enough) {
    Clearing clearing(cells_, [](NodeId /*node*/) { return 0.0F; }, wanted_);
    GainSearch search{&cells_,
                      &clearing,
                      [&](NodeId node) { return clearing.openings(wanted_, node); },
                      std::bind_front(&Defragmentation::gain_of, this),
                      {},
                      true,
                      enough};
    std::ranges::copy_if(cells_.nodes(), std::back_inserter(search.sources),
                         [&](NodeId node) { return cells_.allows(wanted_, node) && !spent_.contains(node); });
    std::ranges::stable_sort(search.sources, {}, [&](NodeId node) { return cells_.used_on(node); });
    return find_gains(search, *proposal_, proposal_->time_left() * 0.4);
  }

  // Returns whether every step was taken.
  bool replay(const std::vector<GainStep>& steps) {
    const PlanRequest& request = proposal_->request();
    const double limit = request.max_slowdown > 0
                             ? request.max_slowdown
                             : std::max(kSlowdownOfRoom, proposal_->context().fleet_slowdown.mean());
    return replay_steps(*proposal_, cells_, steps, kDefragmentMotive, limit,
                        [this](Proposal& outcome, const GainStep& step) {
                          if (outcome.settle()) return true;
                          spent_.insert(step.node);
                          return false;
                        });
  }

  Proposal* proposal_;
  Cells cells_;
  std::size_t wanted_ = 0;
  std::set<NodeId> spent_;
};

void defragment(Proposal& proposal, Plan& plan) {
  const PlanRequest& request = proposal.request();
  if (!request.wanted) invalid("workload: the goal defragment needs one, to make room for.");
  Defragmentation search(proposal);
  plan.room_for = request.wanted->resources;
  plan.score_before = search.room();
  if (proposal.moves_left() > 0)
    search.run(request.wanted_count > 0 ? static_cast<int>(request.wanted_count) : INT_MAX);
  take_back_what_uncovers(proposal, plan);
  Defragmentation outcome(proposal);
  plan.score_after = outcome.room();
  plan.say(fmt::format("Room for the workload: {} before, and {} after. No moves could make room for more than {}.",
                       plan.score_before, plan.score_after, outcome.bound()));
  if (plan.score_after - plan.score_before < static_cast<double>(request.wanted_count))
    plan.say("That is less than count; a larger max_moves may make more.");
}

std::string explain_defragmentation(const Fleet& before, const Fleet& /*after*/, const Chain& /*chain*/,
                                    const Relocation& move) {
  return fmt::format("It makes room on {}.", quote(before.node(move.from).root().name));
}

const GoalRegistration kDefragmentGoal({"defragment", defragment, explain_defragmentation, nullptr, "room"});

}  // namespace
}  // namespace berth
