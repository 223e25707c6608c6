#include "models/ts_dtw/history.h"

#include "models/ts_dtw/nearest.h"

namespace berth {

History::History(std::span<const HistoryRecord* const> records) : gains_(gains_of(records)) {
  std::vector<const Sketch*> raw;
  for (const HistoryRecord* record : records) raw.push_back(&record->counters);
  scale_ = CounterScale(raw);
  CasesByCount pooled;
  for (const HistoryRecord* record : records) {
    for (const auto& [name, sensitivity] : sensitivities(*record)) {
      const auto [entry, is_new] = classes_.try_emplace(name, cases_.size());
      if (is_new) cases_.emplace_back();
      for (CasesByCount* cases : {&cases_[entry->second], &pooled})
        (*cases)[record->applications.size()].push_back({sketches_.size(), sensitivity});
    }
    sketches_.push_back(scale_.apply(record->counters));
    node_types_.push_back(record->node_type);
  }
  for (const auto& cases : cases_) trends_.push_back(trend_through(cases));
  trends_.push_back(trend_through(pooled));
}

// Straight lines between the means, from 1 for an application that is alone.
std::vector<float> History::trend_through(const CasesByCount& cases) {
  std::vector<float> trend{1, 1};
  for (const auto& [count, group] : cases) {
    float mean = 0;
    for (const Case& each : group) mean += each.sensitivity / static_cast<float>(group.size());
    if (count < trend.size()) continue;
    const float step = std::max(mean - trend.back(), 0.0F) / static_cast<float>(count + 1 - trend.size());
    while (trend.size() <= count) trend.push_back(trend.back() + step);
  }
  return trend;
}

std::size_t History::index_of(const Symbol& workload_class) const {
  const auto found = classes_.find(workload_class);
  return found == classes_.end() ? class_count() : found->second;
}

float History::trend(std::size_t class_index, std::size_t applications) const {
  const auto& known = trends_[class_index];
  if (applications < known.size()) return known[applications];
  const auto most_neighbours = static_cast<float>(std::max<std::size_t>(known.size() - 2, 1));
  return 1 + ((known.back() - 1) * static_cast<float>(applications - 1) / most_neighbours);
}

std::vector<float> History::match(const Sketch& recent, std::size_t applications, const Symbol& node_type) const {
  const NearestSearch search(scale_.apply(recent));
  std::vector<float> excess(class_count(), NAN);
  for (std::size_t index = 0; index < class_count(); ++index) {
    std::vector<std::size_t> counts;
    for (const auto& entry : cases_[index]) counts.push_back(entry.first);
    // Of two that are equally close, the larger is what the server will be with the newcomer.
    std::ranges::sort(counts, {}, [&](std::size_t count) {
      return count >= applications ? 2 * (count - applications) : (2 * (applications - count)) + 1;
    });
    for (const std::size_t count : counts) {
      std::vector<const ScaledSketch*> candidates;
      std::vector<float> outcomes;
      for (const auto& [record, sensitivity] : cases_[index].at(count)) {
        if (!node_types_[record].empty() && node_types_[record] != node_type) continue;
        candidates.push_back(&sketches_[record]);
        outcomes.push_back(sensitivity);
      }
      if (const auto nearest = search.among(candidates)) {
        excess[index] = outcomes[*nearest] - trend(index, count);
        break;
      }
    }
  }
  return excess;
}

std::vector<float> History::adopt(const History& other, std::span<const float> excess) const {
  std::vector<float> adopted(class_count(), NAN);
  for (const auto& [name, index] : classes_) {
    if (const std::size_t theirs = other.index_of(name); theirs < excess.size()) adopted[index] = excess[theirs];
  }
  return adopted;
}

HistoryMatches::HistoryMatches(std::shared_ptr<const History> history, const Fleet& fleet,
                               std::span<const Match> matches)
    : history_(std::move(history)), mean_excess_(history_->class_count() + 1) {
  std::vector<float> known(mean_excess_.size());
  for (const Match& match : matches) {
    const Node* node = fleet.tree_of(match.node);
    if (node == nullptr) continue;
    by_node_.set(*node, match.excess);
    for (std::size_t index = 0; index < match.excess->size(); ++index) {
      const float value = (*match.excess)[index];
      if (!std::isnan(value)) mean_excess_[index] += (value - mean_excess_[index]) / ++known[index];
    }
  }
  by_node_.sweep(fleet, [](const auto& /*excess*/) { return false; });
}

float HistoryMatches::excess(const Fleet& fleet, NodeId node, std::size_t class_index) const {
  const auto* excess = by_node_.find(fleet, node);
  return excess == nullptr || class_index == history_->class_count() ? NAN : (**excess)[class_index];
}

}  // namespace berth
