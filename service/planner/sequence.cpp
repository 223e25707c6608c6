#include "service/planner/sequence.h"

#include <map>
#include <set>

namespace berth {
namespace {

using Kinds = std::map<std::uint32_t, int>;
using Steps = std::vector<Layout::Step>;

// Beyond this many nodes, comparing every pair would take longer than the search.
constexpr std::size_t kMostNodesToRelabel = 300;

int in_common(const Kinds& a, const Kinds& b) {
  int shared = 0;
  for (const auto& [kind, count] : a) {
    if (const auto found = b.find(kind); found != b.end()) shared += std::min(count, found->second);
  }
  return shared;
}

// Annealing does not care which of two like nodes gets which company. This gives each the one nearest to what it had.
bool relabel_nodes(Layout& layout) {
  std::map<NodeId, Kinds> had;
  for (const auto& [item, to] : layout.displacements()) had[to] = had[layout[item].origin] = {};
  if (had.size() > kMostNodesToRelabel) return false;
  std::map<NodeId, Kinds> has = had;
  for (Layout::Item item = 0; item < layout.size(); ++item) {
    if (const auto found = had.find(layout[item].origin); found != had.end()) ++found->second[layout[item].kind];
    if (const auto found = has.find(layout.node_of(item)); found != has.end()) ++found->second[layout[item].kind];
  }
  bool changed = false;
  for (auto& [a, has_a] : has) {
    for (auto& [b, has_b] : has) {
      if (b >= a) break;
      if (in_common(has_a, had[b]) + in_common(has_b, had[a]) <= in_common(has_a, had[a]) + in_common(has_b, had[b]))
        continue;
      Steps steps;
      for (const auto item : layout.items_on(a)) steps.push_back({item, b});
      for (const auto item : layout.items_on(b)) steps.push_back({item, a});
      if (!layout.try_steps(steps, kNoticeableGain)) continue;
      std::swap(has_a, has_b);
      changed = true;
    }
  }
  return changed;
}

// Sends home each workload whose move, alone or with that of one that took its place, does not earn its price.
bool take_back_needless(Layout& layout) {
  bool changed = false;
  for (Layout::Item item = 0; item < layout.size(); ++item) {
    if (!layout.is_displaced(item)) continue;
    const Layout::Step home{item, layout[item].origin};
    std::vector<Steps> ways{{home}};
    for (const auto other : layout.items_on(home.to)) {
      if (!layout.is_displaced(other)) continue;
      ways.push_back({home, {other, layout[other].origin}});
      ways.push_back({home, {other, layout.node_of(item)}});
    }
    const auto is_taken = [&](const Steps& way) { return layout.try_steps(way, -layout.added_price(way)); };
    changed |= std::ranges::any_of(ways, is_taken);
  }
  return changed;
}

// Makes each move at its turn, or as soon afterwards as its target is freed. Leaves in `pending` those never made.
Steps run_in_turn(Layout& layout, Steps& pending) {
  layout.reset();
  Steps done;
  const auto make = [&](const Layout::Step& step) {
    if (layout.is_displaced(step.item) || !layout.try_steps({&step, 1})) return false;
    done.push_back(step);
    return true;
  };
  for (std::size_t before = 0; before != pending.size();) {
    before = pending.size();
    std::map<NodeId, Steps> waiting;
    for (const auto& step : pending) {
      std::size_t followed = done.size();
      if (!make(step)) waiting[step.to].push_back(step);
      for (; followed < done.size(); ++followed) std::erase_if(waiting[layout[done[followed].item].origin], make);
    }
    std::erase_if(pending, [&](const Layout::Step& step) { return layout.is_displaced(step.item); });
  }
  return done;
}

// Moves in a circle are stuck once other moves have filled every node in it, so those that stick go first next time.
Steps put_in_order(Layout& layout, Steps order) {
  constexpr int kAttempts = 8;
  layout.reset();
  std::map<Layout::Item, double> gains;
  for (const auto& step : order) gains[step.item] = layout.gain_of(step) - layout[step.item].price;
  std::ranges::stable_sort(order, std::greater(), [&](const auto& step) { return gains[step.item]; });
  for (int attempt = 1;; ++attempt) {
    Steps stuck = order;
    Steps done = run_in_turn(layout, stuck);
    if (stuck.empty() || attempt == kAttempts) return done;
    order = stuck;
    order.insert(order.end(), done.begin(), done.end());
  }
}

}  // namespace

Steps sequence(Layout& layout, Steps displacements) {
  constexpr int kMostPasses = 20;
  layout.reset();
  if (!layout.try_steps(displacements)) put_in_order(layout, displacements);
  const std::size_t most_moves = layout.displaced();
  for (int pass = 0; pass < kMostPasses && relabel_nodes(layout);) ++pass;
  while (true) {
    while (take_back_needless(layout)) {
    }
    if (layout.displaced() > most_moves) return put_in_order(layout, displacements);
    displacements = layout.displacements();
    Steps done = put_in_order(layout, displacements);
    if (done.size() == displacements.size()) return done;
  }
}

}  // namespace berth
