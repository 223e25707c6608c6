#include "service/planner/rules.h"

#include "base/text.h"
#include "core/group_layout.h"
#include "service/planner/breaches.h"
#include "service/planner/room.h"

namespace berth {
namespace {

using Residents = std::vector<Cow<Consumer>>;

constexpr Motive kRuleMotive{"rule", Need::kRule};
constexpr Motive kLimitMotive{"rule", Need::kLimit};
constexpr std::size_t kMostBreachesNamed = 100;
constexpr std::size_t kNeighboursTried = 4;
// Rules that cannot be mended must leave time for the goal.
constexpr double kTimeKeptForTheGoal = 0.4;

class RuleMender {
 public:
  RuleMender(Proposal& proposal, Plan& plan)
      : proposal_(&proposal), plan_(&plan), node_rules_(proposal.fleet(), proposal.chain().node_filters) {}

  // In this order, since a move for an earlier kind may mend a later one too.
  std::size_t run() {
    find_breaches();
    for (const auto& consumer : misplaced_) mend_misplaced(consumer);
    for (const auto& [name, group] : groups_) group.attracts() ? gather(group) : scatter(group);
    for (const NodeId node : overfull_) relieve(node);
    if (const Chain rules = rules_of_residents(proposal_->chain()); !rules.filters.empty())
      proposal_->context().start.for_each_node([&](const Node& node) { keep_to(rules, node); });
    for (const NodeId node : past_limits_) bring_within_limits(node);
    for (const auto& consumer : astray_) bring_back(consumer);
    return unmended_;
  }

  // The fullest node first.
  std::size_t relieve_memory() {
    std::multimap<float, NodeId, std::greater<>> past;
    fleet().for_each_node([&](const Node& node) {
      if (is_past_its_memory(node) && !node.is_down()) past.emplace(memory_in_use(node), node.id);
    });
    for (const auto& [share, node] : past) relieve_memory(node);
    return unmended_;
  }

 private:
  [[nodiscard]] const Fleet& fleet() const { return proposal_->fleet(); }
  [[nodiscard]] bool may_search() const {
    return proposal_->moves_left() > 0 && proposal_->has_time(kTimeKeptForTheGoal);
  }

  void find_breaches() {
    const Chain& chain = proposal_->chain();
    const bool has_groups = chain.keeps(Keeps::kGroups);
    LimitCheck limits(fleet(), chain);
    fleet().for_each_node([&](const Node& node) {
      if (std::ranges::count(proposal_->request().drain, node.root().name) > 0) return;
      if (is_overfull(node)) overfull_.push_back(node.id);
      if (limits.on(node).first > 0) past_limits_.push_back(node.id);
      node.consumers.for_each([&](const Uuid& /*uuid*/, const Cow<Consumer>& consumer) {
        if (consumer->move || consumer->constraints().stands_in_for) return;
        if (preferred_traits_lacked(consumer->constraints(), node) > 0 && home_of(fleet(), *consumer) == node.id)
          astray_.push_back(consumer);
        const auto& group = consumer->constraints().group;
        if (has_groups && group && !group->is_soft()) groups_.emplace(group->name, *group);
        const NodeRules::Allowed* allowed = node_rules_.allowed(consumer);
        if (allowed != nullptr && !allowed->contains(node.id) && home_of(fleet(), *consumer) == node.id &&
            !node_rules_.misplacement(*consumer, node).empty())
          misplaced_.push_back(consumer);
      });
    });
  }

  void give_up(const Cow<Consumer>& consumer, std::string_view breach, Need need = Need::kRule) {
    const std::string name = consumer->display_name();
    if (++unmended_ > kMostBreachesNamed || !named_.insert(name).second) return;
    plan_->stranded.emplace_back(name, fmt::format("{}, but {}", breach, why_stranded(*proposal_, consumer, need)));
  }

  // The first that can go as things are, or else the first for which room can be made.
  bool move_one_of(const Residents& candidates) {
    return may_search() &&
           (std::ranges::any_of(candidates,
                                [&](const auto& each) { return move_away(*proposal_, each, kRuleMotive); }) ||
            std::ranges::any_of(candidates, [&](const auto& each) {
              return may_search() && move_away_making_room(*proposal_, each, kRuleMotive);
            }));
  }

  void mend_misplaced(const Cow<Consumer>& consumer) {
    if (proposal_->has_moved(*consumer) || move_one_of({consumer})) return;
    give_up(consumer, node_rules_.misplacement(*consumer, fleet().node(home_of(fleet(), *consumer))));
  }

  // A preference is no breach if it cannot be met.
  void bring_back(const Cow<Consumer>& consumer) {
    if (!may_search()) return;
    NodeSet preferred;
    proposal_->context().open.for_each([&](NodeId node) {
      if (preferred_traits_lacked(consumer->constraints(), fleet().node(node)) == 0) preferred.insert(node);
    });
    move_away(*proposal_, consumer, kLimitMotive, &preferred);
  }

  // One resident's leaving may be enough for the others, so each is judged again after the moves before it.
  void keep_to(const Chain& rules, const Node& node) {
    if (std::ranges::count(proposal_->request().drain, node.root().name) > 0 ||
        !proposal_->has_time(kTimeKeptForTheGoal))
      return;
    Residents residents = proposal_->residents(node.id);
    std::ranges::stable_sort(residents, {}, [this](const auto& each) { return copied_mb(fleet(), *each); });
    Fleet judged = fleet();
    std::erase_if(residents, [&](const auto& each) {
      if (each->move || proposal_->has_moved(*each) || why_turned_down(judged, rules, each).empty()) return true;
      const bool has_left = move_one_of({each});
      if (has_left) judged = fleet();
      return has_left;
    });
    for (const auto& each : residents) {
      if (proposal_->has_moved(*each)) continue;
      if (const std::string why = why_turned_down(judged, rules, each); !why.empty()) give_up(each, why);
    }
  }

  void scatter(const Group& group) {
    for (Residents members : members_by_domain(fleet(), group)) {
      std::ranges::stable_sort(members, {}, [this](const auto& member) { return copied_mb(fleet(), *member); });
      const auto is_gone = [&](const auto& member) { return fleet().consumer(member->uuid) != member.get(); };
      while (std::ssize(members) > group.max_per_domain) {
        if (!move_one_of(members)) {
          give_up(members.front(), "it is beside too many of its group " + quote(group.name));
          break;
        }
        std::erase_if(members, is_gone);
      }
    }
  }

  // Into the domain that has the most members and can take the rest; or else all of them somewhere new.
  void gather(const Group& group) {
    auto domains = members_by_domain(fleet(), group);
    if (domains.size() < 2) return;
    std::ranges::stable_sort(domains, std::greater(), &Residents::size);
    const MoveUnit all = proposal_->unit_of(domains[0][0], true);
    for (const Residents& hosts : domains) {
      if (may_search() && gather_at(all, domain_of(fleet(), group, home_of(fleet(), *hosts[0])))) return;
    }
    if (may_search() && proposal_->try_cheapest(all, kRuleMotive)) return;
    give_up(domains.back().front(), "it is apart from its group " + quote(group.name));
  }

  bool gather_at(const MoveUnit& all, const Domain& domain) {
    const Group& group = *all.front()->constraints().group;
    NodeSet inside;
    proposal_->context().open.for_each([&](NodeId node) {
      if (domain_of(fleet(), group, node) == domain) inside.insert(node);
    });
    Proposal trial = *proposal_;
    for (const auto& member : all) {
      if (domain_of(fleet(), group, home_of(fleet(), *member)) == domain) continue;
      if (!trial.try_cheapest({member}, kRuleMotive, &inside)) return false;
    }
    *proposal_ = std::move(trial);
    return true;
  }

  // The one that mends most, and of those the smallest, gives the fewest moves.
  void relieve(NodeId id) {
    while (is_overfull(fleet().node(id))) {
      const auto relief = [&](const auto& each) { return share_of_overfill(fleet().node(id), *each); };
      Residents holders = proposal_->residents(id);
      std::erase_if(holders, [&](const auto& each) { return relief(each) == 0; });
      std::ranges::stable_sort(holders, {},
                               [&](const auto& each) { return std::pair(-relief(each), copied_mb(fleet(), *each)); });
      if (holders.empty()) return;  // It is shared storage, which no move between nodes would free.
      if (!move_one_of(holders)) return give_up(holders.front(), "its node holds more than its capacity");
    }
  }

  // Of those that hold most memory and may move, each time the one whose move gains most.
  void relieve_memory(NodeId id) {
    constexpr std::size_t kHoldersTried = 8;
    const auto held = [this](const auto& each) {
      const auto* forecast = fleet().forecasts().find(each->uuid);
      return forecast != nullptr && (*forecast)->supplies[kMemorySupply] ? (*forecast)->supplies[kMemorySupply]->mean
                                                                         : 0;
    };
    while (is_past_its_memory(fleet().node(id))) {
      Residents holders = proposal_->residents(id);
      std::erase_if(holders, [&](const auto& each) { return held(each) == 0; });
      if (holders.empty()) return;
      std::ranges::stable_sort(holders, std::greater(), held);
      std::optional<Proposal> best;
      for (std::size_t at = 0, found = 0;
           at < holders.size() && found < kHoldersTried && proposal_->moves_left() > 0 &&
           (found == 0 || proposal_->time_left() > 0) && proposal_->has_time(-kTimeKeptForTheGoal);
           ++at) {
        Proposal trial = *proposal_;
        if (!move_away(trial, holders[at], kLimitMotive)) continue;
        ++found;
        if (!best || trial.net_gain() > best->net_gain()) best = std::move(trial);
      }
      if (!best) return give_up(holders.front(), kPastItsMemory, kLimitMotive.need);
      *proposal_ = std::move(*best);
    }
  }

  // Those past their limit, the worst first, and then the neighbours that do the worst one most harm.
  static Residents suspects(const Proposal& proposal, NodeId id, bool with_neighbours) {
    const Node& node = proposal.fleet().node(id);
    LimitCheck limits(proposal.fleet(), proposal.chain());
    const auto occupant = [&](const Consumer& each) {
      return occupant_of(proposal.fleet(), each, {id, each.workload().vcpus()});
    };
    std::multimap<float, Cow<Consumer>, std::greater<>> sufferers;
    std::multimap<float, Cow<Consumer>, std::greater<>> neighbours;
    const Residents residents = proposal.residents(id);
    for (const auto& each : residents) {
      if (const float beyond = limits.overshoot(node, occupant(*each)); beyond > 0) sufferers.emplace(beyond, each);
    }
    for (const auto& each : residents) {
      if (!with_neighbours || sufferers.empty() || !proposal.why_fixed(*each, kLimitMotive.need).empty()) continue;
      neighbours.emplace(limits.model().harm(node, occupant(*sufferers.begin()->second), occupant(*each)), each);
    }
    Residents found;
    for (const auto* ranked : {&sufferers, &neighbours}) {
      const std::size_t end = with_neighbours ? found.size() + kNeighboursTried : SIZE_MAX;
      for (auto at = ranked->begin(); at != ranked->end() && found.size() < end; ++at) found.push_back(at->second);
    }
    return found;
  }

  // Moves that only lessen the harm are kept if they lead to one that ends it for somebody.
  void bring_within_limits(NodeId id) {
    const auto harm = [id](const Proposal& way) {
      return LimitCheck(way.fleet(), way.chain()).on(way.fleet().node(id));
    };
    Proposal state = *proposal_;
    while (harm(state).first > 0 && may_search()) {
      std::optional<Proposal> best;
      for (const auto& suspect : suspects(state, id, true)) {
        Proposal trial = state;
        if (!move_away(trial, suspect, kLimitMotive) || harm(trial) >= harm(state)) continue;
        if (!best || std::pair(harm(trial), -trial.net_gain()) < std::pair(harm(*best), -best->net_gain()))
          best = trial;
      }
      if (!best) break;
      state = std::move(*best);
      if (harm(state).first < harm(*proposal_).first) *proposal_ = state;
    }
    if (unmended_ >= kMostBreachesNamed) {
      unmended_ += harm(*proposal_).first;
      return;
    }
    for (const auto& sufferer : suspects(*proposal_, id, false))
      give_up(sufferer, "it is past its own limit", kLimitMotive.need);
  }

  Proposal* proposal_;
  Plan* plan_;
  NodeRules node_rules_;
  Residents misplaced_;
  Residents astray_;
  std::map<std::string, Group> groups_;
  std::vector<NodeId> overfull_;
  std::vector<NodeId> past_limits_;
  std::set<std::string> named_;
  std::size_t unmended_ = 0;
};

}  // namespace

std::string mend_memory(Proposal& proposal, Plan& plan) {
  const std::size_t before = proposal.size();
  const std::size_t unmended = RuleMender(proposal, plan).relieve_memory();
  if (proposal.size() == before && unmended == 0) return {};
  return fmt::format("Moves for nodes past their memory: {}. Nodes that stay so: {}.", proposal.size() - before,
                     unmended);
}

std::size_t moves_lacking_for_memory(Proposal proposal) {
  const std::size_t budget = proposal.size() + proposal.moves_left();
  proposal.set_budget(2 * budget + 1);
  Plan unused;
  mend_memory(proposal, unused);
  return std::max(proposal.size(), budget) - budget;
}

std::string mend_rules(Proposal& proposal, Plan& plan) {
  const std::size_t before = proposal.size();
  const std::size_t unmended = RuleMender(proposal, plan).run();
  if (proposal.size() == before && unmended == 0) return {};
  return fmt::format("Moves for broken rules: {}. Breaches left: {}.", proposal.size() - before, unmended);
}

}  // namespace berth
