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

  // For a page that need be weighed only where its floors are low enough: it waits for `settle`.
  void put_off(const NodePage& page) {
    if (unweighed_.empty()) unweighed_.reserve(evaluation_->question_.fleet.pages().size());
    unweighed_.push_back({&page, pages_seen_++ * kPageRows});
  }

  // For nodes that are slow to judge: they wait for `settle`.
  void put_off(const NodePage& page, const Mask& open, const Column<float>& bounds) {
    waiting_.push_back(std::make_unique<Waiting>(Waiting{open, bounds, &page, pages_seen_++ * kPageRows}));
  }

  // Those with the least bounds go first, so that few others can still win.
  void settle() {
    if (!unweighed_.empty()) settle_pages();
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
    const NodePage* page = nullptr;
    std::size_t order = 0;
  };

  // What a node at that place in the scan must cost less than to join them. Nothing is at or above NaN.
  [[nodiscard]] float bar_for(std::size_t order) const {
    if (!is_full()) return NAN;
    const Entry& last = heap_.front();
    return order < last.order ? std::nextafter(last.node.cost, INFINITY) : last.node.cost;
  }

  // One for each block of the pages in turn. They are summed by the very steps that sum costs, so that rounding cannot
  // lift one above its block's best cost.
  [[nodiscard]] std::vector<Column<float>> find_floors() const {
    constexpr std::size_t kPagesInAColumn = kPageRows / kPageBlocks;
    std::vector<Column<float>> sums((unweighed_.size() + kPagesInAColumn - 1) / kPagesInAColumn);
    Column<float> floors{};
    for (std::size_t first = 0; first < unweighed_.size(); first += kPagesInAColumn) {
      for (const Term& term : evaluation_->terms_) {
        for (std::size_t at = first; at < std::min(first + kPagesInAColumn, unweighed_.size()); ++at)
          std::ranges::copy(term.weighing.least(*unweighed_[at].page), &floors[(at - first) * kPageBlocks]);
        add_scaled(sums[first / kPagesInAColumn], floors, term.factor);
      }
    }
    return sums;
  }

  void settle_pages() {
    const std::vector<Column<float>> sums = find_floors();
    const auto floors_of = [&](std::size_t at) {
      return std::span(sums[at * kPageBlocks / kPageRows]).subspan(at * kPageBlocks % kPageRows).first<kPageBlocks>();
    };
    const auto weigh = [&](std::size_t at) {
      const auto& [page, order] = unweighed_[at];
      Mask open;
      open_blocks(open, page->present(), floors_of(at), bar_for(order));
      if (evaluation_->filter(*page, open) > 0) offer(*page, open, evaluation_->weigh_bounds(*page, open), order);
    };
    std::vector<std::pair<float, std::size_t>> waiting(unweighed_.size());
    for (std::size_t at = 0; at < waiting.size(); ++at) {
      const float floor = std::ranges::min(floors_of(at));
      waiting[at] = {std::isnan(floor) ? -INFINITY : floor, at};
    }
    const auto is_out = [this](const auto& each) { return each.first >= bar_for(unweighed_[each.second].order); };
    // The likeliest page rules most others out, which then need no sorting.
    const auto likeliest = std::ranges::min_element(waiting);
    weigh(likeliest->second);
    waiting.erase(likeliest);
    std::erase_if(waiting, is_out);
    std::ranges::sort(waiting);
    for (auto next = waiting.begin(); next != waiting.end() && !is_out(*next); ++next) weigh(next->second);
    unweighed_.clear();
  }

  void offer(const NodePage& page, const Mask& open, const Column<float>& costs, std::size_t order) {
    const bool tolerant = evaluation_->tolerant_;
    const auto next_from = [&](std::size_t first) {
      if (!is_full() || tolerant)
        return static_cast<std::size_t>(std::find(open.begin() + first, open.end(), 1) - open.begin());
      return next_below(open, costs, bar_for(order + first), first);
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
