#include "service/planner/proposal.h"

#include <random>

#include "service/capacity/failover_report.h"

namespace berth {
namespace {

// Weighing a measured node takes its whole week, so in a large fleet a search looks at this many first.
constexpr std::size_t kShortlistedNodes = 512;
constexpr std::size_t kMovesPerShortlist = 64;
// A node with room for a group's first member may have none for the rest.
constexpr std::size_t kNodesTriedForAGroup = 1024;

}  // namespace

PlanContext::PlanContext(const Fleet& fleet, const Chain& policy, const PlanRequest& asked)
    : start(fleet),
      chain(policy),
      request(asked),
      only(asked.only.begin(), asked.only.end()),
      slowdown(fleet.pages().size() * kPageRows) {
  SlowdownModel model(fleet, chain.indexes);
  fleet.for_each_node([&](const Node& node) {
    if (node.is_open()) open.insert(node.id);
    fleet_slowdown += slowdown[node.id] = model.total_on(node);
  });
}

double Proposal::mean_slowdown() const {
  std::set<NodeId> touched;
  steps_.for_each([&](std::size_t /*index*/, const Step& step) {
    for (const Relocation& move : step.moves) touched.insert({move.from, *move.to});
  });
  SlowdownModel model(fleet_, chain().indexes);
  SlowdownTotal total = context_->fleet_slowdown;
  for (const NodeId node : touched)
    total.excess += model.total_on(fleet_.node(node)).excess - context_->slowdown[node].excess;
  return total.mean();
}

std::vector<Cow<Consumer>> Proposal::residents(NodeId node) const {
  std::vector<Cow<Consumer>> found;
  fleet_.node(node).consumers.for_each([&](const Uuid& /*uuid*/, const Cow<Consumer>& consumer) {
    if (std::ranges::count(fleet_.residences(*consumer), node, &Residence::node) > 0) found.push_back(consumer);
  });
  return found;
}

std::string_view Proposal::why_fixed(const Consumer& consumer, Need need) const {
  if (const auto why = why_it_stays(fleet_, consumer); !why.empty()) return why;
  if (has_moved(consumer)) return "it moves once already";
  if (const auto found = request().restraints.find(consumer.uuid);
      found != request().restraints.end() && !found->second.why_it_stays.empty())
    return found->second.why_it_stays;
  if (need == Need::kDrain) return {};
  if (fleet_.node(home_of(fleet_, consumer)).is_down()) return "its node is down";
  if (need < Need::kRule && consumer.constraints().stopped) return "it is stopped";
  if (need == Need::kGoal && request().is_sticky(consumer)) return "it moves only if it must";
  if (!context_->only.empty() && !context_->only.contains(consumer.uuid)) return "it is not among those asked for";
  const bool rests =
      need == Need::kRule ? request().spared.contains(consumer.uuid) : request().is_cooling_down(consumer);
  return rests ? kCoolingDown : "";
}

Workload Proposal::moving(const Consumer& consumer) const {
  Workload workload = chain().moving(fleet_, consumer);
  if (const auto found = request().restraints.find(consumer.uuid); found != request().restraints.end())
    workload.kept->barred = found->second.barred;
  return workload;
}

std::size_t Proposal::moves_with(Loss loss) const {
  std::size_t count = 0;
  steps_.for_each([&](std::size_t /*index*/, const Step& step) { count += step.loss == loss ? 1 : 0; });
  return count;
}

MoveUnit Proposal::unit_of(const Cow<Consumer>& consumer, bool across_domain) const {
  const auto& group = consumer->constraints().group;
  if (!group || group->policy != Policy::kAffinity || !(group->scope.empty() || across_domain)) return {consumer};
  MoveUnit unit;
  for (const Consumer* member : fleet_.group_members(group->name))
    unit.push_back(*fleet_.consumers().find(member->uuid));
  std::ranges::stable_sort(unit, std::greater(), [this](const auto& member) { return copied_mb(fleet_, *member); });
  return unit;
}

// Half the least loaded, and half at random, since the best place for a workload is where its peaks meet no others.
const NodeSet* Proposal::shortlist() {
  if (fleet_.typical_demand() == nullptr || fleet_.node_count() <= 2 * kShortlistedNodes) return nullptr;
  if (shortlist_ && size() < shortlisted_at_ + kMovesPerShortlist) return shortlist_.get();
  std::vector<std::pair<float, NodeId>> by_load;
  context_->open.for_each(
      [&](NodeId id) { by_load.emplace_back(fleet_.page_of(id).demand()->load[id % kPageRows], id); });
  if (by_load.size() <= kShortlistedNodes) return nullptr;
  const auto rest = by_load.begin() + (kShortlistedNodes / 2);
  std::ranges::nth_element(by_load, rest);
  std::shuffle(rest, by_load.end(), std::mt19937_64(request().seed + size()));
  NodeSet nodes;
  for (std::size_t at = 0; at < kShortlistedNodes; ++at) nodes.insert(by_load[at].second);
  shortlist_ = Cow(std::move(nodes));
  shortlisted_at_ = size();
  return shortlist_.get();
}

std::vector<Proposal::Offer> Proposal::offers(const MoveUnit& unit, std::size_t most, const NodeSet* among) {
  const NodeSet* first_choice = among == nullptr ? shortlist() : nullptr;
  const NodeSet& allowed = among != nullptr ? *among : context_->open;
  const Losses losses = losses_of(*unit.front());
  NodeSet harmless;
  const auto keep_to_the_harmless = [&] {
    (first_choice != nullptr ? *first_choice : allowed).for_each([&](NodeId node) {
      if (losses.at(node) == Loss::kNone) harmless.insert(node);
    });
    first_choice = &harmless;
  };
  if (losses.are_possible()) keep_to_the_harmless();
  const NodeId home = home_of(fleet_, *unit.front());
  const Workload workload = moving(*unit.front());
  const Trial trial(fleet_, chain(), unit);
  Evaluation evaluation = trial.weigh(workload, home);
  std::vector<Offer> found;
  const auto look_among = [&](const NodeSet* nodes) {
    if (nodes == nullptr || !found.empty()) return;
    const Ranking ranking = evaluation.rank({.top = most + 1, .among = nodes});
    if (ranking.best_effort || ranking.best.empty()) return;
    const float staying = evaluation.cost(home);
    for (const ScoredNode& node : ranking.best) {
      if (node.id != home && found.size() < most) found.push_back({node.id, staying - node.cost});
    }
  };
  look_among(first_choice != nullptr ? first_choice : &allowed);
  // Memory is slow to ask of every node, and the cheapest seldom lack it.
  if (!losses.are_possible() &&
      std::ranges::any_of(found, [&](const Offer& offer) { return losses.passes_memory(offer.node); })) {
    found.clear();
    keep_to_the_harmless();
    look_among(first_choice);
  }
  if (first_choice != nullptr) look_among(&allowed);
  return found;
}

bool Proposal::may_move(const Consumer& consumer, NodeId to, Need need) const {
  const auto [first, last] = request().left_lately.equal_range(consumer.uuid);
  const auto is_target = [&](const auto& entry) { return entry.second == fleet_.node(to).root().name; };
  const auto restraint = request().restraints.find(consumer.uuid);
  const auto is_barred = [&](const auto& entry) { return entry.first == fleet_.node(to).root().uuid; };
  return why_fixed(consumer, need).empty() && (need >= Need::kRule || std::none_of(first, last, is_target)) &&
         (restraint == request().restraints.end() || std::ranges::none_of(restraint->second.barred, is_barred));
}

bool Proposal::try_move(const MoveUnit& unit, NodeId to, const Motive& motive, const AmountsByProvider& planned) {
  if (!context_->open.contains(to)) return false;
  const auto& group = unit.front()->constraints().group;
  const bool shares_node = unit.size() == 1 || group->scope.empty();
  Step step{.why = motive.why};
  for (const auto& member : unit) {
    const NodeId home = home_of(fleet_, *fleet_.consumer(member->uuid));
    if (home == to) continue;
    if (!may_move(*member, to, motive.need)) return false;
    step.moves.push_back({member, home, shares_node || step.moves.empty() ? std::optional(to) : std::nullopt});
  }
  if (step.moves.empty() || step.moves.size() > moves_left()) return false;
  if (unit.size() == 1) step.moves.front().planned = planned;
  // They move at once, so none may count on the room that another leaves.
  NodeSet others = shares_node ? NodeSet() : context_->open;
  for (const Relocation& move : step.moves) others.erase(move.from);
  Consumer whole = *step.moves.front().before;
  for (const Relocation& move : std::span(step.moves).subspan(1))
    std::ranges::copy(move.before->allocations, std::back_inserter(whole.allocations));
  step.loss = losses_of(shares_node ? whole : *step.moves.front().before).at(to);
  const auto is_refused = [&] {
    return step.loss != Loss::kNone && motive.need <= (step.loss == Loss::kMemory ? Need::kLimit : Need::kGoal);
  };
  if (is_refused() || !move_together(fleet_, chain(), step.moves, &others)) return false;
  // A group's memory is known only once all of it has landed.
  if (step.moves.size() > 1 && std::ranges::any_of(step.moves, [this](const Relocation& move) {
        return memory_with(fleet_.node(*move.to), {}).present > 1;
      }))
    step.loss = Loss::kMemory;
  if (is_refused()) {
    for (const Relocation& move : step.moves) fleet_.apply(PutConsumer{move.before});
    return false;
  }
  for (const Relocation& move : step.moves) {
    moved_.set(move.before->uuid, {});
    net_gain_ += move.gain - price_of(*move.before);
  }
  const std::size_t index = steps_.size();
  steps_.set(index, std::move(step));
  return true;
}

bool Proposal::try_cheapest(const MoveUnit& unit, const Motive& motive, const NodeSet* among) {
  const auto is_fixed = [&](const auto& member) { return !why_fixed(*member, motive.need).empty(); };
  if (unit.size() > moves_left() || std::ranges::any_of(unit, is_fixed)) return false;
  const std::size_t most = unit.size() > 1 ? kNodesTriedForAGroup : 1 + request().left_lately.count(unit[0]->uuid);
  return std::ranges::any_of(offers(unit, most, among),
                             [&](const Offer& offer) { return try_move(unit, offer.node, motive); });
}

void Proposal::keep_failover_from_here() {
  failover_ = std::make_shared<FailoverWatch>(FailoverWatch{fleet_, steps_.size()});
}

std::vector<NodeId> Proposal::switched_off() const {
  std::vector<NodeId> nodes;
  settled_.for_each([&](std::size_t /*index*/, const Settled& each) {
    if (each.off) nodes.push_back(*each.off);
  });
  return nodes;
}

bool Proposal::settle(std::span<const NodeId> off) {
  if (failover_->covers.empty()) {
    std::vector<Symbol> scopes = failover_scopes(chain());
    if (const auto& asked = request().survive; asked && std::ranges::count(scopes, *asked) == 0)
      scopes.push_back(*asked);
    for (const Symbol& scope : scopes) failover_->covers.emplace_back(failover_->start, scope, chain().node_filters);
  }
  const auto note = [this](std::optional<NodeId> node) {
    const std::size_t index = settled_.size();
    settled_.set(index, {steps_.size(), node});
  };
  if (off.empty()) note({});
  std::ranges::for_each(off, note);
  const std::vector<NodeId> all_off = switched_off();
  const bool is_kept =
      std::ranges::all_of(failover_->covers, [&](Cover& cover) { return cover.is_kept(fleet_, all_off); });
  context_->was_held_back_by_failover |= !is_kept;
  return is_kept;
}

void Proposal::take_back(std::size_t count) {
  context_->was_held_back_by_failover = true;
  for (; count > 0 && !settled_.empty(); --count) settled_.erase(settled_.size() - 1);
  const std::size_t kept = settled_.empty() ? failover_->steps : settled_.last().second.steps;
  for (; steps_.size() > kept; steps_.erase(steps_.size() - 1)) {
    for (const Relocation& move : steps_.last().second.moves) {
      fleet_.apply(PutConsumer{move.before});
      moved_.erase(move.before->uuid);
      net_gain_ -= move.gain - price_of(*move.before);
    }
  }
}

NodeSet Proposal::harmless_targets(const MoveUnit& unit, const NodeSet& among) {
  const Losses losses = losses_of(*unit.front());
  const NodeId home = home_of(fleet_, *unit.front());
  const Workload workload = moving(*unit.front());
  NodeSet targets = Trial(fleet_, chain(), unit).weigh(workload, home).passing(among);
  NodeSet(targets).for_each([&](NodeId node) {
    if (node == home || losses.at(node) != Loss::kNone) targets.erase(node);
  });
  return targets;
}

bool is_within_slowdown(const Proposal& proposal, NodeId node, double limit) {
  if (limit == 0) return true;
  const SlowdownTotal total =
      SlowdownModel(proposal.fleet(), proposal.chain().indexes).total_on(proposal.fleet().node(node));
  return std::max(total.mean(), total.mean_by_use()) <= limit + 1e-6;
}

}  // namespace berth
