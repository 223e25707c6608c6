#include "service/planner/gains.h"

#include <unordered_map>

namespace berth {
namespace {

constexpr int kMostRestarts = 200;
// Restarts times nodes.
constexpr int kRestartWork = 100'000;
constexpr float kNoise = 0.3F;
constexpr int kMostExtraMoves = 6;
// In half moves for each gain.
constexpr std::array kPrices{1, 2, 3, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 28, 32, 48, 64, 128, 1'000'000};

// The route does not depend on the budget, which only ends it. So a larger budget does no worse.
class Route {
 public:
  Route(const GainSearch& search, const Proposal& proposal) : search_(&search), proposal_(&proposal) {}

  void find(std::span<const NodeId> sources, const std::function<bool()>& has_time) {
    for (const int price : kPrices) {
      for (const NodeId node : sources) {
        while (gain < search_->enough && take(node, price)) {
          if (search_->cells->hops().size() > proposal_->moves_left()) return;
          note_step(node);
        }
        if (gain >= search_->enough || moves == proposal_->moves_left() || !has_time()) return;
      }
      if (static_cast<std::size_t>(price) > 2 * proposal_->moves_left()) return;
    }
  }

  // In a very small fleet it tries every sequence of so many moves, until the work runs out.
  void try_all(std::size_t depth, int& work) {
    Cells& cells = *search_->cells;
    const std::size_t made = cells.hops().size();
    if (made == depth) {
      const int gained = search_->gain_of(cells.hops());
      if (std::tuple(std::min(gained, search_->enough), moves) <= std::tuple(std::min(gain, search_->enough), depth))
        return;
      std::tie(gain, moves) = std::pair(gained, depth);
      steps = {{cells.hops().back().from, gained, {cells.hops().begin(), cells.hops().end()}}};
      return;
    }
    for (const NodeId from : search_->sources) {
      for (const Cells::ItemId item : Clearing::Leavers(cells.items_on(from))) {
        for (const NodeId to : cells.nodes()) {
          const bool may_go = to != from && cells[item].may_move && work > 0 && search_->clearing->may_enter(to);
          const auto fit = may_go ? cells.fit(cells[item].kind, to, {}) : std::nullopt;
          if (!fit) continue;
          cells.move(item, to, fit->spots);
          try_all(depth, --work);
          cells.undo_to(made);
        }
      }
    }
  }

  [[nodiscard]] auto merit() const {
    return std::tuple(std::min(gain, search_->enough), -static_cast<std::int64_t>(moves), -price_paid);
  }

  std::vector<GainStep> steps;
  int gain = 0;
  std::size_t moves = 0;
  float price_paid = 0;

 private:
  bool take(NodeId node, int price) {
    Cells& cells = *search_->cells;
    const auto ways = search_->openings(node);
    // A node that has failed is not tried again until a higher price allows more, or something has changed.
    const int failed_price = failed_at_.contains(node) ? failed_at_[node] : 0;
    if (!ways->empty()) failed_at_[node] = price;
    for (const Clearing::Opening& way : *ways) {
      if ((failed_price / 2) - std::ssize(way.leavers) >= kMostExtraMoves) continue;
      const int wanted = std::min(way.gain, search_->enough - gain);
      const int extra = std::min((price * wanted / 2) - static_cast<int>(way.leavers.size()), kMostExtraMoves);
      if (extra < 0 || !search_->clearing->clear(way.leavers, extra, search_->may_return)) continue;
      const auto hops = cells.hops().subspan(moves);
      last_gain_ = search_->gain_of(hops);
      if (2 * std::ssize(hops) <= std::int64_t{price} * last_gain_) return true;
      cells.undo_to(moves);
    }
    return false;
  }

  void note_step(NodeId node) {
    const auto hops = search_->cells->hops().subspan(moves);
    steps.push_back({node, last_gain_, {hops.begin(), hops.end()}});
    for (const Cells::Hop& hop : hops) price_paid += (*search_->cells)[hop.item].price;
    gain += last_gain_;
    moves += hops.size();
    search_->clearing->forget_failures();
    failed_at_.clear();
  }

  const GainSearch* search_;
  const Proposal* proposal_;
  int last_gain_ = 0;
  std::unordered_map<NodeId, int> failed_at_;
};

// The emptiest first, more or less.
std::vector<NodeId> stirred(const GainSearch& search, int restart) {
  constexpr float kStir = 0.5F;
  std::uniform_real_distribution<float> noise(0, kStir * static_cast<float>(1 << (restart / 4 % 4)));
  std::multimap<float, NodeId> ranked;
  for (const NodeId node : search.sources)
    ranked.emplace(search.cells->used_on(node) + noise(search.clearing->random()), node);
  std::vector<NodeId> sources;
  for (const auto& [rank, node] : ranked) sources.push_back(node);
  return sources;
}

}  // namespace

std::vector<GainStep> find_gains(const GainSearch& search, const Proposal& proposal, double until) {
  const int restarts = std::clamp(kRestartWork / static_cast<int>(search.sources.size() + 1), 1, kMostRestarts);
  Route best(search, proposal);
  for (int restart = 0; restart < restarts && (restart == 0 || proposal.time_left() > until); ++restart) {
    search.clearing->restart(proposal.request().seed + restart,
                             (kNoise * static_cast<float>(restart % 4) / 3) + (restart > 0 ? 1e-3F : 0));
    const std::vector<NodeId> sources = restart > 0 ? stirred(search, restart) : search.sources;
    Route route(search, proposal);
    // Only the first route is owed to the caller.
    route.find(sources, [&] { return restart == 0 ? proposal.has_time(until) : proposal.time_left() > until; });
    if (route.merit() > best.merit()) best = std::move(route);
  }
  search.cells->undo_to(0);
  constexpr std::size_t kMostNodesTriedWhole = 6;
  int work = search.cells->nodes().size() <= kMostNodesTriedWhole ? 20'000 : 0;
  for (std::size_t depth = 1; depth <= std::min(proposal.moves_left(), kMostNodesTriedWhole) && work > 0; ++depth)
    best.try_all(depth, work);
  return std::move(best.steps);
}

bool replay_steps(Proposal& proposal, Cells& cells, std::span<const GainStep> steps, const Motive& motive, double limit,
                  const std::function<bool(Proposal& outcome, const GainStep& step)>& keeps) {
  std::vector<NodeId> touched;
  bool is_whole = true;
  for (const GainStep& step : steps) {
    Proposal trial = proposal;
    const auto refused = std::ranges::find_if(step.hops, [&](const Cells::Hop& hop) {
      return !cells.replay(trial, hop, motive) || !is_within_slowdown(trial, hop.to, limit);
    });
    if (refused != step.hops.end()) cells.bar(cells[refused->item].kind, refused->to);
    if (refused != step.hops.end() || !keeps(trial, step)) {
      is_whole = false;
      continue;
    }
    proposal = std::move(trial);
    for (const Cells::Hop& hop : step.hops) touched.insert(touched.end(), {hop.from, hop.to});
  }
  cells.refresh(proposal, touched);
  return is_whole;
}

}  // namespace berth
