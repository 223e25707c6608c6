#include "service/capacity/survival.h"

#include <bit>
#include <numeric>

#include "base/clock.h"
#include "models/capacity/failover.h"

namespace berth {
namespace {

using Counts = std::vector<std::int64_t>;

// Up to this many nodes, single newcomers are then tried on each.
constexpr std::size_t kMostNodesToppedUp = 256;

// Spare room in one piece takes in large workloads: the roomiest nodes are filled last.
Counts leaving_whole_nodes(const Counts& allowed, std::int64_t total) {
  std::vector<NodeId> order(allowed.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](NodeId node) { return allowed[node]; });
  Counts counts(allowed.size());
  for (const NodeId node : order) total -= counts[node] = std::min(allowed[node], total);
  return counts;
}

// Spare room everywhere suits workloads that may not go everywhere: each node keeps as much as the others.
Counts leaving_even_room(const Counts& allowed, std::int64_t total) {
  const auto above = [&](std::int64_t level) {
    return std::transform_reduce(allowed.begin(), allowed.end(), std::int64_t{0}, std::plus(),
                                 [level](std::int64_t most) { return std::max<std::int64_t>(most - level, 0); });
  };
  std::int64_t level = 0;
  for (std::int64_t stride = std::int64_t{1} << std::bit_width(static_cast<std::uint64_t>(std::ranges::max(allowed)));
       stride > 0; stride /= 2) {
    if (above(level + stride - 1) > total) level += stride;
  }
  total -= above(level);
  Counts counts(allowed.size());
  for (std::size_t node = 0; node < allowed.size(); ++node) {
    counts[node] = std::max<std::int64_t>(allowed[node] - level, 0);
    if (level > 0 && allowed[node] >= level && total-- > 0) ++counts[node];
  }
  return counts;
}

class SurvivalSearch {
 public:
  SurvivalSearch(Failover& model, const Workload& newcomer, const Counts& allowed, const Counts& places, double seconds)
      : model_(&model), allowed_(&allowed), added_(allowed.size()), best_(allowed.size()), seconds_(seconds) {
    model.expect(newcomer, places);
    ceiling_ = std::reduce(allowed.begin(), allowed.end());
    const std::int64_t all_places = std::reduce(places.begin(), places.end());
    for (std::size_t domain = 0; domain < model.domain_count(); ++domain) {
      // The other domains must have a place for every newcomer, even if this one's own workloads find none.
      std::int64_t outside = all_places;
      for (const NodeId node : model.nodes_of(domain)) outside -= places[node];
      ceiling_ = std::min(ceiling_, outside);
      if (model.evacuate(domain, Failover::Effort::kAllOrNothing).left > 0) continue;
      covered_.push_back(domain);
      ceiling_ = std::min(ceiling_, model.most_newcomers_without(domain));
    }
  }

  Survival run(bool tops_up) {
    for (const auto spread : {leaving_whole_nodes, leaving_even_room}) {
      // The answer is mostly near the ceiling, so it steps down from there before it halves.
      std::int64_t high = ceiling_;
      for (std::int64_t stride = 0; count_ < high && has_time(); stride = (2 * stride) + 1) {
        const std::int64_t total = std::max(high - stride, (count_ + high + 1) / 2);
        if (!try_counts(spread(*allowed_, total), total)) high = total - 1;
        stride = std::min(stride, ceiling_);
      }
    }
    for (NodeId node = 0; tops_up && node < best_.size() && count_ < ceiling_ && has_time(); ++node) {
      for (Counts more = best_; ++more[node] <= (*allowed_)[node] && try_counts(more, count_ + 1);) {
      }
    }
    return {count_, count_ < ceiling_};
  }

 private:
  [[nodiscard]] bool has_time() const { return watch_.seconds() < seconds_; }

  bool try_counts(const Counts& counts, std::int64_t total) {
    for (NodeId node = 0; node < counts.size(); ++node) model_->add_newcomers(node, counts[node] - added_[node]);
    added_ = counts;
    model_->sort_targets();
    const auto weakest = std::ranges::find_if(covered_, [this](std::size_t domain) {
      return model_->evacuate(domain, Failover::Effort::kAllOrNothing).left > 0;
    });
    if (weakest != covered_.end()) {
      std::ranges::rotate(covered_, weakest);  // It is the likeliest to fail the next try too.
      return false;
    }
    best_ = counts;
    count_ = total;
    return true;
  }

  Failover* model_;
  std::vector<std::size_t> covered_;
  const Counts* allowed_;
  Counts added_;
  Counts best_;
  std::int64_t count_ = 0;
  std::int64_t ceiling_ = 0;
  double seconds_;
  Stopwatch watch_;
};

}  // namespace

Survival count_surviving(const Fleet& fleet, const Symbol& scope, Filters node_filters, const Workload& newcomer,
                         const Counts& allowed, const Counts& places, double seconds) {
  Failover model(fleet, scope, node_filters);
  return SurvivalSearch(model, newcomer, allowed, places, seconds).run(fleet.node_count() <= kMostNodesToppedUp);
}

}  // namespace berth
