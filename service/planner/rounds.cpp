#include "service/planner/rounds.h"

#include "base/text.h"
#include "service/planner/drain.h"
#include "service/planner/room.h"

namespace berth {
namespace {

constexpr Motive kRoundMotive{"drain", Need::kDrain};
// In average cells of slack: a workload that goes to a node which is yet to be done will move again.
constexpr float kDislikeOfPending = 10;
// In nodes of a round.
constexpr float kCostOfASecondMove = 0.2F;
// For each average cell that is moved: room that a round leaves unused widens the later ones.
constexpr float kCostOfWork = 0.2F;
// Restarts times nodes.
constexpr int kRoundWork = 12'000;
constexpr float kOrderNoise = 1.0F;
constexpr int kMostRoundRestarts = 64;
constexpr std::size_t kMostPlacesCompared = 100;
constexpr int kMostFailoverRefusals = 3;

}  // namespace

Rounds::Rounds(const Fleet& fleet, const Chain& chain, PlanRequest request, std::span<const NodeId> pending,
               std::size_t most_at_once)
    : chain_(&chain),
      request_(std::move(request)),
      most_at_once_(most_at_once),
      is_pending_(fleet.pages().size() * kPageRows) {
  request_.max_moves = kMaxPlanMoves;
  begin_round(fleet);
  const Proposal& start = proposal_.value();
  for (const NodeId node : pending) {
    if (fleet.node(node).is_down()) left_.emplace(node, "it is down");
    for (const auto& each : start.residents(node)) {
      if (const auto why = start.why_fixed(*each, Need::kDrain); !why.empty())
        left_.emplace(node, fmt::format("{} cannot leave, as {}", quote(each->display_name()), why));
    }
    if (!left_.contains(node)) is_pending_[pending_.emplace_back(node)] = true;
  }
  cells_.emplace(start, Need::kDrain);
}

void Rounds::begin_round(const Fleet& fleet) {
  proposal_.emplace(contexts_.emplace_back(fleets_.emplace_back(fleet), *chain_, request_));
  proposal_->keep_failover_from_here();
  down_.clear();
  is_down_.assign(is_pending_.size(), false);
  if (contexts_.size() <= 2) return;
  contexts_.pop_front();
  fleets_.pop_front();
}

// The lightest nodes give the longest rounds. Other restarts take the heaviest while there is room, or stir the order.
Rounds::Choice Rounds::choose_once(Clearing& clearing, int restart) {
  Cells& cells = cells_.value();
  clearing.restart(request_.seed + restart, restart < 2 ? 0 : 0.02F);
  std::uniform_real_distribution<float> noise(
      0, restart < 2 ? 0 : kOrderNoise * static_cast<float>(1 + (restart % 4)) / 4);
  std::vector<std::pair<float, NodeId>> order;
  order.reserve(pending_.size());
  for (const NodeId node : pending_)
    order.emplace_back(((restart == 1 ? -1.0F : 1.0F) * cells.used_on(node)) + noise(clearing.random()), node);
  std::ranges::sort(order);
  // In a large fleet there are enough nodes that need no chain.
  constexpr std::size_t kMostNodesForChains = 400;
  const int extra = cells.nodes().size() <= kMostNodesForChains && most_at_once_ > 1 ? 1 : 0;
  Choice choice;
  for (const auto& [rank, node] : order) {
    const std::size_t before = cells.hops().size();
    if (cells.is_touched(node) ||
        (cells.count_on(node) > 0 && !clearing.clear(Clearing::Leavers(cells.items_on(node)), extra, false)))
      continue;
    choice.emplace_back(node,
                        std::vector(cells.hops().begin() + static_cast<std::ptrdiff_t>(before), cells.hops().end()));
    is_down_[node] = true;
    if (choice.size() == most_at_once_) break;
  }
  is_down_.assign(is_down_.size(), false);
  return choice;
}

Rounds::Choice Rounds::choose() {
  Cells& cells = cells_.value();
  Clearing clearing(cells, [this](NodeId node) {
    return is_down_[node] ? INFINITY : is_pending_[node] ? kDislikeOfPending : 0;
  });
  clearing.limit_places_compared(kMostPlacesCompared);
  const int restarts = std::clamp(kRoundWork / static_cast<int>(cells.nodes().size() + 1), 2, kMostRoundRestarts);
  Choice best;
  float most = -INFINITY;
  for (int restart = 0; restart < restarts; ++restart) {
    Choice choice = choose_once(clearing, restart);
    float again = 0;
    float work = 0;
    for (const Cells::Hop& hop : cells.hops()) {
      again += (is_pending_[hop.to] ? 1.0F : 0) + (is_pending_[hop.from] ? 0 : 1.0F);
      work += cells.kind(cells[hop.item].kind).size;
    }
    const float merit = static_cast<float>(choice.size()) - (kCostOfASecondMove * again) - (kCostOfWork * work);
    const bool is_full = choice.size() == std::min(most_at_once_, pending_.size());
    if (!choice.empty() && merit > most) std::tie(most, best) = std::pair(merit, std::move(choice));
    if (restart > 0 && is_full) break;
  }
  cells.undo_to(0);
  return best;
}

NodeSet Rounds::targets(bool done_only) const {
  NodeSet nodes = contexts_.back().open;
  for (const NodeId node : done_only ? pending_ : down_) nodes.erase(node);
  return nodes;
}

// Where slowdown is known, the chain's cheapest node is better than the tightest one.
bool Rounds::empty(NodeId node, std::span<const Cells::Hop> hops) {
  const auto tries = [&](bool by_cost) {
    Proposal trial = proposal_.value();
    for (const Cells::Hop& hop : hops) {
      const Cow<Consumer>& consumer = cells_.value()[hop.item].consumer;
      if (trial.has_moved(*consumer) || (by_cost && hop.from != node)) continue;
      const auto moves_among = [&](bool done_only) {
        const NodeSet among = targets(done_only);
        const auto offers = trial.offers(trial.unit_of(consumer), 1, &among);
        const bool is_harmless = !offers.empty() && trial.losses_of(*consumer).at(offers[0].node) == Loss::kNone;
        return (is_harmless || !done_only) && move_away(trial, consumer, kRoundMotive, &among);
      };
      const bool is_planned = !by_cost && trial.losses_of(*consumer).at(hop.to) == Loss::kNone &&
                              cells_.value().replay(trial, hop, kRoundMotive);
      if (!is_planned && !moves_among(true) && !moves_among(false)) return false;
    }
    if (trial.fleet().node(node).workload_count() > 0) return false;
    proposal_ = std::move(trial);
    return true;
  };
  return (knows_of_slowdown(fleets_.back()) && tries(true)) || tries(false);
}

// A round of its own, by all that a drain can do.
bool Rounds::empty_by_any_means(NodeId node) {
  PlanContext& context = contexts_.back();
  context.watch = {};
  const bool was_open = context.open.contains(node);
  context.open.erase(node);
  Proposal trial = proposal_.value();
  drain(trial, {&node, 1});
  const auto stuck = trial.residents(node);
  if (stuck.empty()) {
    proposal_ = std::move(trial);
    return true;
  }
  left_[node] = fmt::format("{} cannot leave, as {}", quote(stuck[0]->display_name()),
                            why_stranded(trial, stuck[0], Need::kDrain));
  if (was_open) context.open.insert(node);
  return false;
}

std::optional<Rounds::Round> Rounds::next() {
  if (!down_.empty()) {
    std::vector<NodeId> touched;
    proposal_.value().steps().for_each([&](std::size_t /*index*/, const Proposal::Step& step) {
      for (const Relocation& move : step.moves) touched.insert(touched.end(), {move.from, move.to.value()});
    });
    begin_round(Fleet(proposal_.value().fleet()));
    cells_.value().refresh(proposal_.value(), touched);
  }
  if (pending_.empty()) return std::nullopt;
  int refusals = 0;
  for (const auto& [node, hops] : choose()) {
    const Proposal before = proposal_.value();
    down_.push_back(node);
    // One node goes whatever that does to failover, as in a drain.
    const bool is_empty = empty(node, hops);
    const bool is_borne = is_empty && (most_at_once_ == 1 || !request_.survive || proposal_.value().settle({&node, 1}));
    if (is_borne) continue;
    if (is_empty && down_.size() == 1) break;
    down_.pop_back();
    proposal_ = before;
    if (is_empty && ++refusals == kMostFailoverRefusals) break;
  }
  while (down_.empty() && !pending_.empty()) {
    const NodeId node = pending_.front();
    if (empty_by_any_means(node)) {
      down_.push_back(node);
    } else {
      is_pending_[node] = false;
      pending_.erase(pending_.begin());
    }
  }
  for (const NodeId node : down_) is_pending_[node] = false;
  std::erase_if(pending_, [this](NodeId node) { return !is_pending_[node]; });
  if (down_.empty()) return std::nullopt;
  return Round{down_, &proposal_.value()};
}

}  // namespace berth
