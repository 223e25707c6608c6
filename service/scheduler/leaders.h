// The best nodes of a scan so far. Only evaluation.cpp includes it.
#pragma once

#include <cmath>

#include "service/scheduler/evaluation.h"

namespace berth {

// Only a node that would join them is checked for fit, which may take a search of its tree.
class Evaluation::Leaders {
 public:
  Leaders(Evaluation& evaluation, const Scope& scope, std::vector<int>& removed)
      : evaluation_(&evaluation), scope_(&scope), removed_(&removed) {}

  // Returns how many open rows turned out not to fit. Unless the chain scales them, the costs are lower bounds.
  int offer(const NodePage& page, const Mask& open, const Column<float>& costs) {
    const int before = removed_->back();
    offer(page, open, costs, pages_seen_++ * kPageRows);
    return removed_->back() - before;
  }

  // For a page that need be weighed only if its floor is low enough: it waits for `settle`.
  void put_off(const NodePage& page) { unweighed_.push_back({0, pages_seen_++ * kPageRows, &page}); }

  // For nodes that are slow to judge: they wait for `settle`.
  void put_off(const NodePage& page, const Mask& open, const Column<float>& bounds) {
    waiting_.push_back(std::make_unique<Waiting>(Waiting{open, bounds, &page, pages_seen_++ * kPageRows}));
  }

  // Those with the least bounds go first, so that few others can still win.
  void settle() {
    settle_pages();
    std::vector<std::pair<float, std::size_t>> likeliest;
    for (std::size_t at = 0; at < waiting_.size() && scope_->top < kPageRows; ++at) {
      const Waiting& each = *waiting_[at];
      for (std::size_t row = 0;; ++row) {
        const float bar = likeliest.size() < scope_->top ? INFINITY : likeliest.back().first;
        row = next_below(each.open, each.bounds, bar, row);
        if (row == kPageRows) break;
        const std::pair entry(std::isnan(each.bounds[row]) ? INFINITY : each.bounds[row], (at * kPageRows) + row);
        likeliest.insert(std::ranges::upper_bound(likeliest, entry), entry);
        if (likeliest.size() > scope_->top) likeliest.pop_back();
      }
    }
    for (const auto& [bound, place] : likeliest) {
      Waiting& each = *waiting_[place / kPageRows];
      const std::size_t row = place % kPageRows;
      each.open[row] = 0;
      judge(*each.page, row, {0, each.order + row, {0, bound}});
    }
    for (const auto& each : waiting_) offer(*each->page, each->open, each->bounds, each->order);
    waiting_.clear();
  }

  [[nodiscard]] bool is_empty() const { return heap_.empty(); }
  [[nodiscard]] bool is_full() const { return heap_.size() == scope_->top; }

  std::vector<ScoredNode> take() {
    std::sort_heap(heap_.begin(), heap_.end());
    std::vector<ScoredNode> best;
    best.reserve(heap_.size());
    for (auto& entry : heap_) best.push_back(std::move(entry.node));
    return best;
  }

 private:
  struct Entry {
    float miss = 0;
    std::size_t order = 0;
    ScoredNode node;

    bool operator<(const Entry& other) const {
      return std::tie(miss, node.cost, order) < std::tie(other.miss, other.node.cost, other.order);
    }
  };

  struct Waiting {
    Mask open;
    Column<float> bounds;
    const NodePage* page;
    std::size_t order;
  };

  struct Unweighed {
    float floor = 0;
    std::size_t order = 0;
    const NodePage* page = nullptr;

    bool operator>(const Unweighed& other) const { return std::tie(floor, order) > std::tie(other.floor, other.order); }
  };

  // Floors are summed by the very steps that sum costs, so that rounding cannot lift one above its page's best cost.
  void find_floors(std::span<Unweighed> pages) const {
    Column<float> sums{};
    Column<float> floors{};
    for (const Term& term : evaluation_->terms_) {
      for (std::size_t at = 0; at < pages.size(); ++at) floors[at] = term.weighing.least(*pages[at].page);
      add_scaled(sums, floors, term.factor);
    }
    for (std::size_t at = 0; at < pages.size(); ++at) pages[at].floor = std::isnan(sums[at]) ? -INFINITY : sums[at];
  }

  void settle_pages() {
    for (std::size_t first = 0; first < unweighed_.size(); first += kPageRows)
      find_floors(std::span(unweighed_).subspan(first, std::min(kPageRows, unweighed_.size() - first)));
    std::make_heap(unweighed_.begin(), unweighed_.end(), std::greater());
    for (; !unweighed_.empty(); unweighed_.pop_back()) {
      std::pop_heap(unweighed_.begin(), unweighed_.end(), std::greater());
      const auto& [floor, order, page] = unweighed_.back();
      if (is_full() && !(Entry{0, order, {0, floor}} < heap_.front())) break;
      Mask open = page->present();
      evaluation_->filter(*page, open);
      offer(*page, open, evaluation_->weigh_bounds(*page, open), order);
    }
    unweighed_.clear();
  }

  void offer(const NodePage& page, const Mask& open, const Column<float>& costs, std::size_t order) {
    const bool tolerant = evaluation_->tolerant_;
    const auto next_from = [&](std::size_t first) {
      if (!is_full() || tolerant)
        return static_cast<std::size_t>(std::find(open.begin() + first, open.end(), 1) - open.begin());
      const Entry& last = heap_.front();
      const bool wins_ties = order + first < last.order;
      return next_below(open, costs, wins_ties ? std::nextafter(last.node.cost, INFINITY) : last.node.cost, first);
    };
    std::size_t row = next_from(0);
    if (row == kPageRows) return;
    const Column<float> miss = tolerant ? evaluation_->tolerated_miss(page, open) : Column<float>{};
    for (; row < kPageRows; row = next_from(row + 1)) judge(page, row, {miss[row], order + row, {0, costs[row]}});
  }

  void judge(const NodePage& page, std::size_t row, Entry entry) {
    const bool is_scaled = evaluation_->chain_->min_max;
    ScoredNode& node = entry.node;
    node.id = page.first_id() + static_cast<NodeId>(row);
    if (!is_scaled) node.cost += evaluation_->beyond_bound(page, row);
    // A plugin's NaN ranks last rather than breaking the order.
    if (std::isnan(node.cost)) node.cost = INFINITY;
    if (is_full() && !(entry < heap_.front())) return;
    if (const auto step = evaluation_->late_refusal(node.id)) {
      ++(*removed_)[*step];
      return;
    }
    if (scope_->with_parts && is_scaled) node.parts = evaluation_->parts_of(row, true);
    if (is_full()) {
      std::pop_heap(heap_.begin(), heap_.end());
      heap_.pop_back();
    }
    heap_.push_back(std::move(entry));
    std::push_heap(heap_.begin(), heap_.end());
  }

  Evaluation* evaluation_;
  const Scope* scope_;
  std::vector<int>* removed_;
  std::vector<Entry> heap_;  // The worst is at the front.
  std::vector<std::unique_ptr<Waiting>> waiting_;
  std::vector<Unweighed> unweighed_;
  std::size_t pages_seen_ = 0;
};

}  // namespace berth
