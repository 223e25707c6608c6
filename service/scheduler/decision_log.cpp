#include "service/scheduler/decision_log.h"

namespace berth {

void DecisionLog::add(Entry entry) {
  const std::scoped_lock lock(mutex_);
  Queue& queue = entry.dry_run ? queues_.back() : queues_[entry.decisions->front().is_refusal() ? 1 : 0];
  entry.serial = ++added_;
  queue.decisions += entry.decisions->size();
  queue.entries.push_back(std::move(entry));
  while (queue.decisions > kKept && queue.entries.size() > 1) {
    queue.decisions -= queue.entries.front().decisions->size();
    queue.entries.pop_front();
  }
}

void DecisionLog::scan_back(std::int64_t before, const std::function<bool(const Entry&)>& visit) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::ranges::subrange<std::deque<Entry>::const_iterator>> earlier;
  earlier.reserve(queues_.size());
  for (const Queue& queue : queues_)
    earlier.emplace_back(queue.entries.begin(), std::ranges::lower_bound(queue.entries, before, {}, &Entry::serial));
  while (true) {
    auto& newest =
        *std::ranges::max_element(earlier, {}, [](const auto& each) { return each.empty() ? 0 : each.back().serial; });
    if (newest.empty() || !visit(newest.back())) return;
    newest = {newest.begin(), newest.end() - 1};
  }
}

std::optional<DecisionLog::Entry> DecisionLog::find(const Uuid& request) const {
  const std::scoped_lock lock(mutex_);
  for (const auto& queue : queues_) {
    const auto found = std::ranges::find(queue.entries, request, &Entry::request);
    if (found != queue.entries.end()) return *found;
  }
  return std::nullopt;
}

}  // namespace berth
