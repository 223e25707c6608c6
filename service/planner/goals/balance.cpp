// The goal `balance`: even shares of memory, vCPUs, load and memory in use, by the move that lowers their summed
// deviation most.
#include "base/text.h"
#include "service/planner/failover_check.h"
#include "service/planner/goal.h"
#include "service/planner/goals/shares.h"
#include "service/scheduler/scheduler.h"

namespace berth {
namespace {

constexpr Motive kBalanceMotive{"balance"};
// In a large fleet, a move is sought between the nodes at the two ends of each share, and of their sum.
constexpr std::size_t kSourcesAtEachEnd = 8;
constexpr std::size_t kTargetsAtEachEnd = 16;
constexpr std::size_t kMostNodesSearchedWhole = 64;
// Copying this much halves a move's worth. Large workloads are what evens memory out, so it is far above any.
constexpr double kCopyThatHalvesWorth = 1 << 20;
constexpr double kLeastFall = 1e-9;

class Balancer {
 public:
  explicit Balancer(Proposal& proposal) : proposal_(&proposal), shares_(proposal.fleet(), proposal.context().open) {}

  void run() {
    while (proposal_->moves_left() > 0 && proposal_->has_time()) {
      const std::vector<NodeId> sources = extremes(1, kSourcesAtEachEnd);
      if (sources.empty()) return;
      const std::vector<NodeId> targets = extremes(-1, kTargetsAtEachEnd);
      std::vector<Choice> choices = choices_from(sources, targets);
      // Only the workload that was turned down is looked at again, since nothing else has changed.
      while (!choices.empty() && proposal_->has_time()) {
        std::ranges::pop_heap(choices, std::less());
        const Choice choice = choices.back();
        // Passing over it would let a smaller budget take a path that a larger one does not.
        if (choice.mover->unit.size() > proposal_->moves_left()) return;
        if (take(*choice.mover, choice.to)) break;
        rule_out(*choice.mover, choice.to);
        choices.back() = best_choice(*choice.mover, targets, choice.order);
        choices.back().worth > 0 ? void(std::ranges::push_heap(choices, std::less())) : choices.pop_back();
      }
      if (choices.empty()) spent_.insert(sources.begin(), sources.end());
    }
  }

 private:
  struct Mover {
    MoveUnit unit;
    NodeId home = 0;
    Portions amounts{};
    double copied_mb = 0;
    std::optional<std::vector<NodeId>> targets;  // Once the chain has turned it down somewhere: where it may go.
  };
  struct Choice {
    Mover* mover = nullptr;
    NodeId to = 0;
    double worth = 0;
    std::size_t order = 0;  // The earlier wins a tie.

    bool operator<(const Choice& other) const { return std::pair(worth, other.order) < std::pair(other.worth, order); }
  };

  // The fullest nodes for `sign` 1, and the emptiest for -1.
  [[nodiscard]] std::vector<NodeId> extremes(double sign, std::size_t each) const {
    std::vector<NodeId> nodes = shares_.nodes();
    if (sign > 0) std::erase_if(nodes, [this](NodeId id) { return spent_.contains(id); });
    if (nodes.size() <= kMostNodesSearchedWhole) return nodes;
    std::set<NodeId> chosen;
    std::vector<std::pair<double, NodeId>> ranked(nodes.size());
    for (std::size_t key = 0; key <= kDimensions; ++key) {
      for (std::size_t at = 0; at < nodes.size(); ++at) ranked[at] = {-sign * standing(nodes[at], key), nodes[at]};
      std::ranges::nth_element(ranked, ranked.begin() + static_cast<std::ptrdiff_t>(each));
      for (std::size_t at = 0; at < each; ++at) chosen.insert(ranked[at].second);
    }
    return {chosen.begin(), chosen.end()};
  }

  // In deviations from the mean: of one share, or for kDimensions of all.
  [[nodiscard]] double standing(NodeId node, std::size_t key) const {
    if (key == kDimensions) return standing(node, 0) + standing(node, 1) + standing(node, 2) + standing(node, 3);
    if (shares_[node].per_capacity[key] == 0 || shares_.deviation(key) < kLeastFall) return 0;
    return (shares_[node].share(key) - shares_.mean(key)) / shares_.deviation(key);
  }

  std::vector<Mover>& movers_on(NodeId node) {
    const auto [known, is_new] = movers_.try_emplace(node);
    if (!is_new) return known->second;
    const auto may_leave = [&](const auto& member) {
      return proposal_->why_fixed(*member, Need::kGoal).empty() && home_of(proposal_->fleet(), *member) == node;
    };
    for (const auto& consumer : proposal_->residents(node)) {
      Mover mover{proposal_->unit_of(consumer), node};
      if (mover.unit.front()->uuid != consumer->uuid || !std::ranges::all_of(mover.unit, may_leave)) continue;
      for (const auto& member : mover.unit) {
        std::ranges::transform(mover.amounts, amounts_of(proposal_->fleet(), *member), mover.amounts.begin(),
                               std::plus());
        mover.copied_mb += static_cast<double>(copied_mb(proposal_->fleet(), *member));
      }
      known->second.push_back(std::move(mover));
    }
    return known->second;
  }

  // For each move of the unit. It is 0 for one that would set a new high, or that evens out what is nearly even.
  [[nodiscard]] double worth(const Mover& mover, NodeId to) const {
    bool is_needed = false;
    for (std::size_t at = 0; at < kDimensions; ++at) {
      const ShareTable::Row& target = shares_[to];
      if (mover.amounts[at] == 0) continue;
      if (target.share(at) + (mover.amounts[at] * target.per_capacity[at]) > ceilings_[at]) return 0;
      is_needed |= shares_[mover.home].share(at) - target.share(at) > proposal_->request().min_gain / 2;
    }
    const double fall = is_needed ? shares_.gain(mover.amounts, mover.home, to) : 0;
    return fall < kLeastFall
               ? 0
               : fall / (static_cast<double>(mover.unit.size()) + (mover.copied_mb / kCopyThatHalvesWorth));
  }

  // No claimed share may pass the fullest, so the fullest node never gets fuller.
  void find_ceilings() {
    Portions highest{};
    for (const NodeId node : shares_.nodes()) {
      for (std::size_t at = 0; at < kDimensions; ++at) highest[at] = std::max(highest[at], shares_[node].share(at));
    }
    const double fullest = std::max(highest[kMemoryShare], highest[kVcpuShare]) + kLeastFall;
    ceilings_ = {fullest, fullest, std::max(highest[kLoadShare], std::min(fullest, 1.0)),
                 std::max(highest[kInUseShare], std::min(fullest, 1.0))};
  }

  [[nodiscard]] Choice best_choice(Mover& mover, const std::vector<NodeId>& targets, std::size_t order) const {
    Choice best{.mover = &mover, .order = order};
    for (const NodeId target : mover.targets ? *mover.targets : targets) {
      if (const double value = target != mover.home ? worth(mover, target) : 0; value > best.worth)
        std::tie(best.to, best.worth) = std::pair(target, value);
    }
    return best;
  }

  // A heap of each workload's best move.
  std::vector<Choice> choices_from(const std::vector<NodeId>& sources, const std::vector<NodeId>& targets) {
    find_ceilings();
    std::vector<Choice> choices;
    for (const NodeId source : sources) {
      for (Mover& mover : movers_on(source)) {
        if (const Choice best = best_choice(mover, targets, choices.size()); best.worth > 0) choices.push_back(best);
      }
    }
    std::ranges::make_heap(choices, std::less());
    return choices;
  }

  [[nodiscard]] bool is_searched_whole() const { return shares_.nodes().size() <= kMostNodesSearchedWhole; }

  // A node that a workload has left may now take those that it turned down.
  void offer_again(NodeId node) {
    for (auto& [home, movers] : movers_) {
      for (Mover& mover : movers) {
        if (mover.targets && std::ranges::count(*mover.targets, node) == 0) mover.targets->push_back(node);
      }
    }
  }

  bool take(Mover& mover, NodeId to) {
    Proposal trial = *proposal_;
    if (!trial.try_move(mover.unit, to, kBalanceMotive) ||
        !is_within_slowdown(trial, to, trial.request().max_slowdown) || !trial.settle()) {
      return false;
    }
    *proposal_ = std::move(trial);
    shares_.move(mover.amounts, mover.home, to);
    if (is_searched_whole()) offer_again(mover.home);
    auto& neighbours = movers_[mover.home];
    neighbours.erase(neighbours.begin() + (&mover - neighbours.data()));
    return true;
  }

  // The emptiest nodes may all be in another zone, so its own best targets are sought among those that the filters
  // pass.
  void rule_out(Mover& mover, NodeId to) {
    if (!mover.targets) {
      std::vector<std::pair<double, NodeId>> ranked;
      proposal_->harmless_targets(mover.unit, proposal_->context().open).for_each([&](NodeId node) {
        if (const double value = worth(mover, node); value > 0 || is_searched_whole())
          ranked.emplace_back(-value, node);
      });
      const std::size_t kept = std::min(ranked.size(), kMostNodesSearchedWhole);
      std::ranges::nth_element(ranked, ranked.begin() + static_cast<std::ptrdiff_t>(kept));
      mover.targets.emplace();
      for (std::size_t at = 0; at < kept; ++at) mover.targets->push_back(ranked[at].second);
    }
    std::erase(*mover.targets, to);
  }

  Proposal* proposal_;
  ShareTable shares_;
  Portions ceilings_{};
  std::map<NodeId, std::vector<Mover>> movers_;
  std::set<NodeId> spent_;  // No move from these helps.
};

double summed_deviation(const Fleet& fleet) { return 100 * ShareTable(fleet, open_nodes(fleet)).summed_deviation(); }

void balance(Proposal& proposal, Plan& plan) {
  if (proposal.moves_left() == 0) return;
  const std::size_t before = proposal.size();
  Balancer(proposal).run();
  take_back_what_uncovers(proposal, plan);
  plan.say(proposal.size() == before ? "No move that is allowed makes the nodes more even."
                                     : fmt::format("Moves that even out the nodes: {}.", proposal.size() - before));
  if (proposal.fleet().typical_demand() == nullptr) plan.say("Load is unknown: there are no samples.");
}

std::string explain_balance(const Fleet& before, const Fleet& after, const Chain& /*chain*/, const Relocation& move) {
  constexpr std::array<std::string_view, kDimensions> kShareNames{"memory", "vCPUs", "load", "memory in use"};
  const ShareTable::Row source = shares_of(before, move.from);
  const ShareTable::Row target = shares_of(before, *move.to);
  const std::size_t widest = std::ranges::max({kMemoryShare, kVcpuShare, kLoadShare, kInUseShare}, {},
                                              [&](Dimension each) { return source.share(each) - target.share(each); });
  return fmt::format("It evens out {}: {} goes from {:.0f}% to {:.0f}%, and {} from {:.0f}% to {:.0f}%.",
                     kShareNames[widest], quote(before.node(move.from).root().name), 100 * source.share(widest),
                     100 * shares_of(after, move.from).share(widest), quote(before.node(*move.to).root().name),
                     100 * target.share(widest), 100 * shares_of(after, *move.to).share(widest));
}

const GoalRegistration kBalanceGoal({"balance", balance, explain_balance, summed_deviation, "deviation"});

}  // namespace
}  // namespace berth
