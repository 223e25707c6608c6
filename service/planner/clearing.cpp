#include "service/planner/clearing.h"

namespace berth {
namespace {

constexpr std::size_t kMostLeavers = 32;
constexpr int kStepsPerOpeningSearch = 400;
constexpr std::size_t kMostOpenings = 16;
constexpr float kCostOfLostRoom = 100;
// In a smaller fleet one workload's failure says little of another of its kind, and trying again is cheap.
constexpr std::size_t kFewestNodesToRemember = 24;
constexpr int kMostFurtherMoves = 2;
constexpr int kTriesPerDeepChain = 8;
constexpr int kMostChainsTried = 32;

// Depth first, the largest workloads first, and of those that are alike only the cheapest.
class OpeningSearch {
 public:
  OpeningSearch(Cells& cells, std::size_t kind, NodeId node)
      : cells_(&cells), kind_(kind), node_(node), room_(cells.room(kind, node)) {
    std::ranges::copy_if(cells.items_on(node), std::back_inserter(movable_),
                         [&](Cells::ItemId each) { return cells[each].may_move; });
  }

  std::vector<Clearing::Opening> run() {
    for (const Cells::ItemId each : movable_) cells_->lend(each, 1);
    const bool is_possible = cells_->room(kind_, node_) > room_;
    for (const Cells::ItemId each : movable_) cells_->lend(each, -1);
    // Short ones first, so that the limit on steps cuts off only the long.
    for (std::size_t most : {std::size_t{1}, std::size_t{2}, std::size_t{3}, kMostLeavers}) {
      steps_left_ = is_possible ? kStepsPerOpeningSearch : 0;
      extend(0, std::exchange(longest_, most), most);
    }
    std::ranges::stable_sort(found_, {}, [this](const Clearing::Opening& each) {
      float size = 0;
      for (const Cells::ItemId item : each.leavers)
        size += cells_->kind((*cells_)[item].kind).size + (*cells_)[item].price;
      return std::pair(static_cast<float>(each.leavers.size()) / static_cast<float>(each.gain), size);
    });
    found_.resize(std::min(found_.size(), kMostOpenings));
    return std::move(found_);
  }

 private:
  [[nodiscard]] bool needs_each(int gain) const {
    return std::ranges::all_of(chosen_, [&](Cells::ItemId each) {
      cells_->lend(each, -1);
      const bool is_needed = cells_->room(kind_, node_) - room_ < gain;
      cells_->lend(each, 1);
      return is_needed;
    });
  }

  void extend(std::size_t first, std::size_t known, std::size_t most) {
    for (std::size_t at = first; at < movable_.size() && steps_left_ > 0; ++at) {
      const Cells::Item& item = (*cells_)[movable_[at]];
      if (at > first && item.kind == (*cells_)[movable_[at - 1]].kind &&
          item.spots == (*cells_)[movable_[at - 1]].spots)
        continue;
      --steps_left_;
      cells_->lend(chosen_.emplace_back(movable_[at]), 1);
      if (const int gain = cells_->room(kind_, node_) - room_; gain > 0) {
        if (chosen_.size() > known && needs_each(gain)) found_.push_back({chosen_, gain});
      } else if (chosen_.size() < most) {
        extend(at + 1, known, most);
      }
      cells_->lend(chosen_.back(), -1);
      chosen_.pop_back();
    }
  }

  Cells* cells_;
  std::size_t kind_;
  NodeId node_;
  int room_;
  Clearing::Leavers movable_;
  Clearing::Leavers chosen_;
  std::vector<Clearing::Opening> found_;
  std::size_t longest_ = 0;
  int steps_left_ = 0;
};

}  // namespace

Clearing::Clearing(Cells& cells, Dislike dislike, std::optional<std::size_t> spared)
    : cells_(&cells), dislike_(std::move(dislike)), spared_(spared), order_(cells.nodes()) {}

void Clearing::restart(std::uint64_t seed, float noise) {
  cells_->undo_to(0);
  random_.seed(seed);
  noise_ = noise;
  order_ = cells_->nodes();
  if (noise > 0) std::ranges::shuffle(order_, random_);
  forget_failures();
}

std::shared_ptr<const std::vector<Clearing::Opening>> Clearing::openings(std::size_t kind, NodeId node) {
  const auto search = [&] {
    return std::make_shared<const std::vector<Opening>>(OpeningSearch(*cells_, kind, node).run());
  };
  auto& known = openings_[kind];
  if (known.size() <= node) known.resize(cells_->fleet().pages().size() * kPageRows);
  auto& [state, found] = known[node][cells_->is_touched(node) ? 1 : 0];
  if (std::exchange(state, cells_->state_of(node)) != cells_->state_of(node) || !found) found = search();
  return found;
}

bool Clearing::clear(const Leavers& leavers, int extra, bool may_return) {
  first_hop_ = cells_->hops().size();
  own_barred_ = may_return ? 0 : 1;
  barred_.assign(own_barred_, (*cells_)[leavers.front()].node);
  for (std::size_t at = 0; at < leavers.size(); ++at) {
    if ((*cells_)[leavers[at]].may_move &&
        send(leavers[at], extra - static_cast<int>(cells_->hops().size() - first_hop_ - at)))
      continue;
    cells_->undo_to(first_hop_);
    return false;
  }
  return true;
}

bool Clearing::send(Cells::ItemId item, int extra) {
  const std::size_t kind = (*cells_)[item].kind;
  const auto failed = failed_with_.find(kind);
  const int futile = failed != failed_with_.end() ? failed->second : -1;
  if (extra <= futile) return false;
  if (futile < 0 && send_directly(item)) return true;
  if (extra > 0 && send_after_others(item, extra)) return true;
  if (cells_->hops().size() == first_hop_ && barred_.size() <= 1 && order_.size() >= kFewestNodesToRemember)
    failed_with_[kind] = extra;
  return false;
}

bool Clearing::send_directly(Cells::ItemId item) {
  const Cells::Item& sent = (*cells_)[item];
  std::uniform_real_distribution<float> noise(0, noise_);
  std::optional<std::pair<NodeId, Cells::Spots>> best;
  float least = INFINITY;
  const float size = 0.999F * cells_->kind(sent.kind).size;
  const bool is_limited = order_.size() > most_compared_;
  const std::size_t first = first_compared_;
  for (std::size_t step = 0, compared = 0; step < order_.size() && compared < most_compared_; ++step) {
    const std::size_t at = first + step - (first + step < order_.size() ? 0 : order_.size());
    const NodeId node = order_[at];
    if (node == sent.node || cells_->free_on(node) < size || (is_limited && dislike_(node) >= least)) continue;
    const auto fit = cells_->fit(sent.kind, node, spared_);
    compared += fit ? 1 : 0;
    if (!fit || fit->slack >= least || is_barred(node)) continue;
    const float cost =
        fit->slack + (kCostOfLostRoom * static_cast<float>(fit->room_lost)) + dislike_(node) + noise(random_);
    if (!(cost < least)) continue;
    std::tie(least, best) = std::pair(cost, std::pair(node, fit->spots));
    if (is_limited) first_compared_ = at;
  }
  if (best) cells_->move(item, best->first, best->second);
  return best.has_value();
}

// The first of those who make way may need others to make way for it, with so many moves.
bool Clearing::send_after(Cells::ItemId item, NodeId node, const Leavers& leavers, int further) {
  const std::size_t before = cells_->hops().size();
  barred_.push_back(node);
  const bool have_left =
      std::ranges::all_of(leavers, [&](Cells::ItemId each) { return send(each, std::exchange(further, 0)); });
  barred_.pop_back();
  const auto fit = have_left ? cells_->fit((*cells_)[item].kind, node, spared_) : std::nullopt;
  fit ? cells_->move(item, node, fit->spots) : cells_->undo_to(before);
  return fit.has_value();
}

// The shortest chains first.
bool Clearing::send_after_others(Cells::ItemId item, int extra) {
  const Cells::Item& sent = (*cells_)[item];
  std::vector<std::pair<NodeId, std::shared_ptr<const std::vector<Opening>>>> places;
  for (const NodeId node : order_) {
    if (node == sent.node || is_barred(node) || !may_enter(node) || !cells_->allows(sent.kind, node)) continue;
    if (auto ways = openings(sent.kind, node); !ways->empty()) places.emplace_back(node, std::move(ways));
  }
  const int most_further = std::ssize(barred_) > own_barred_ ? 0 : kMostFurtherMoves;
  for (int moves = 1; moves <= extra; ++moves) {
    int tries = 0;
    for (auto place = places.begin(); place != places.end() && tries < kMostChainsTried; ++place) {
      for (const Opening& way : *place->second) {
        const int further = moves - static_cast<int>(way.leavers.size());
        const std::size_t kind = (*cells_)[way.leavers.front()].kind;
        const auto failed = failed_with_.find(kind);
        if (further < 0 || further > most_further || kind == sent.kind ||
            (failed != failed_with_.end() && failed->second >= further))
          continue;
        tries += further > 0 ? kTriesPerDeepChain : 1;
        if (send_after(item, place->first, way.leavers, further)) return true;
      }
    }
  }
  return false;
}

}  // namespace berth
