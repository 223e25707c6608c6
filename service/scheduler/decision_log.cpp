#include "service/scheduler/decision_log.h"

namespace berth {

void DecisionLog::add(Entry entry) {
  const std::scoped_lock lock(mutex_);
  Queue& queue = queues_[entry.decisions->front().is_refusal() ? 1 : 0];
  entry.serial = ++added_;
  queue.decisions += entry.decisions->size();
  queue.entries.push_back(std::move(entry));
  while (queue.decisions > kKept && queue.entries.size() > 1) {
    queue.decisions -= queue.entries.front().decisions->size();
    queue.entries.pop_front();
  }
}

void DecisionLog::scan_back(std::int64_t before, Outcomes outcomes,
                            const std::function<bool(const Entry&)>& visit) const {
  const std::scoped_lock lock(mutex_);
  const auto earlier = [&](const Queue& queue, Outcomes kind) {
    const bool is_wanted = outcomes == kind || outcomes == Outcomes::kBoth;
    return std::ranges::subrange(queue.entries.begin(),
                                 std::ranges::lower_bound(queue.entries, is_wanted ? before : 0, {}, &Entry::serial));
  };
  auto placed = earlier(queues_[0], Outcomes::kPlaced);
  auto refused = earlier(queues_[1], Outcomes::kRefused);
  while (!placed.empty() || !refused.empty()) {
    auto& newer =
        refused.empty() || (!placed.empty() && placed.back().serial > refused.back().serial) ? placed : refused;
    if (!visit(newer.back())) return;
    newer = {newer.begin(), newer.end() - 1};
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
