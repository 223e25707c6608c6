#include "service/scheduler/decision_log.h"

namespace berth {

void DecisionLog::add(Entry entry) {
  const std::scoped_lock lock(mutex_);
  Shelf& shelf = shelves_[entry.decisions.front().is_refusal() ? 1 : 0];
  shelf.decisions += entry.decisions.size();
  shelf.entries.push_back(std::move(entry));
  while (shelf.decisions > kKept && shelf.entries.size() > 1) {
    shelf.decisions -= shelf.entries.front().decisions.size();
    shelf.entries.pop_front();
  }
}

std::optional<DecisionLog::Entry> DecisionLog::find(const Uuid& request) const {
  const std::scoped_lock lock(mutex_);
  for (const auto& shelf : shelves_) {
    const auto found = std::ranges::find(shelf.entries, request, &Entry::request);
    if (found != shelf.entries.end()) return *found;
  }
  return std::nullopt;
}

}  // namespace berth
