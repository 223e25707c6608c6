#include "service/scheduler/decision_log.h"

namespace berth {

void DecisionLog::add(Entry entry) {
  const std::scoped_lock lock(mutex_);
  Shelf& shelf = shelves_[entry.decisions.front().is_refusal() ? 1 : 0];
  entry.serial = ++added_;
  shelf.decisions += entry.decisions.size();
  shelf.entries.push_back(std::move(entry));
  while (shelf.decisions > kKept && shelf.entries.size() > 1) {
    shelf.decisions -= shelf.entries.front().decisions.size();
    shelf.entries.pop_front();
  }
}

void DecisionLog::scan_back(std::int64_t before, Outcomes outcomes,
                            const std::function<bool(const Entry&)>& visit) const {
  const std::scoped_lock lock(mutex_);
  const auto earlier = [&](const Shelf& shelf, Outcomes kind) {
    const bool is_wanted = outcomes == kind || outcomes == Outcomes::kBoth;
    return std::ranges::subrange(shelf.entries.begin(),
                                 std::ranges::lower_bound(shelf.entries, is_wanted ? before : 0, {}, &Entry::serial));
  };
  auto placed = earlier(shelves_[0], Outcomes::kPlaced);
  auto refused = earlier(shelves_[1], Outcomes::kRefused);
  while (!placed.empty() || !refused.empty()) {
    auto& newer =
        refused.empty() || (!placed.empty() && placed.back().serial > refused.back().serial) ? placed : refused;
    if (!visit(newer.back())) return;
    newer = {newer.begin(), newer.end() - 1};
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
