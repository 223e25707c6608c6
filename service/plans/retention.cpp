#include "service/plans/retention.h"

#include <ranges>

#include "base/text.h"
#include "service/capacity/config.h"
#include "service/plans/moves_config.h"
#include "service/plans/progress.h"

namespace berth {
namespace {

void drop_plan(Transaction& transaction, const std::string& id) {
  for (const std::string& kind : {kPlanDocuments, kArchivedPlans, kProgressDocuments, kApprovalDocuments})
    drop_documents(transaction, kind, id, id + '~');
}

// 0 if nobody ever took the plan up.
Timestamp last_activity(std::span<const MoveProgress> progress) {
  Timestamp last = 0;
  for (const MoveProgress& move : progress) {
    if (move.is_reported || move.began_at != 0) last = std::max(last, move.changed_at);
  }
  return last;
}

}  // namespace

void add_plan(Transaction& transaction, const Sections& config, const StoredPlan& stored) {
  store_plan(transaction, stored);
  const Fleet fleet = transaction.fleet();
  const Timestamp now = transaction.settled_now();
  fleet.documents(kArchivedPlans).for_each([&](const std::string& id, const Cow<std::string>& until) {
    if (parse_integer(*until).value_or(0) < now) drop_plan(transaction, id);
  });
  const auto plans = live_plans(fleet);
  std::array<std::size_t, 2> newer{};  // Of all, and of those with moves.
  std::set<std::vector<std::string>> drains;
  for (const auto& stored : plans | std::views::reverse) {
    const StoredPlan& old = *stored;
    const std::string id = old.id.text();
    const bool is_recent = newer[0]++ < kKeptPlans;
    if ((!old.plan.moves.empty() && newer[1]++ < kKeptPlans) || is_recent) continue;
    const auto progress = progress_of(fleet, old);
    const Standing standing = standing_of(fleet, old, progress, now, config.of<MovesConfig>().timeout_seconds);
    if (standing == Standing::kUnderWay || (standing != Standing::kIdle && drains.insert(old.plan.drained).second))
      continue;
    const Timestamp active = last_activity(progress);
    const Timestamp until = active + config.of<CapacityConfig>().feed.most_seconds;
    active > 0 && until >= now ? transaction.record(PutDocument{kArchivedPlans, id, Cow(std::to_string(until))})
                               : drop_plan(transaction, id);
  }
}

}  // namespace berth
