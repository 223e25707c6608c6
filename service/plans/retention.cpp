#include "service/plans/retention.h"

#include <ranges>

#include "base/text.h"
#include "service/plans/progress.h"

namespace berth {
namespace {

void drop_plan(Transaction& transaction, const std::string& id) {
  for (const std::string& kind : {kPlanDocuments, kArchivedPlans, kProgressDocuments}) {
    const Fleet::Documents documents = transaction.fleet().documents(kind);
    documents.scan_from(id, [&](const std::string& key, const auto& /*text*/) {
      if (key.starts_with(id)) transaction.record(DropDocument{kind, key});
      return key.starts_with(id);
    });
  }
}

// The text is not parsed, since this runs on the writer for every plan.
bool has_moves(std::string_view text) {
  constexpr std::string_view kStart = R"("moves":[)";
  return !text.substr(text.find(kStart) + kStart.size()).starts_with(']');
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

void add_plan(Transaction& transaction, const Config& config, const StoredPlan& stored) {
  store_plan(transaction, stored);
  const Fleet fleet = transaction.fleet();
  const Timestamp now = transaction.settled_now();
  fleet.documents(kArchivedPlans).for_each([&](const std::string& id, const Cow<std::string>& until) {
    if (parse_integer(*until).value_or(0) < now) drop_plan(transaction, id);
  });
  const auto plans = live_plans(fleet);
  std::array<std::size_t, 2> newer{};  // Of all, and of those with moves.
  std::set<std::vector<std::string>> drains;
  for (const auto& [id, text] : plans | std::views::reverse) {
    const bool is_recent = newer[0]++ < kKeptPlans;
    if ((has_moves(*text) && newer[1]++ < kKeptPlans) || is_recent) continue;
    const StoredPlan old = parse_plan(*text);
    const auto progress = progress_of(fleet, old);
    const Standing standing = standing_of(fleet, old, progress, now, config.moves.timeout_seconds);
    if (standing == Standing::kUnderWay || (standing != Standing::kIdle && drains.insert(old.plan.drained).second))
      continue;
    const Timestamp active = last_activity(progress);
    const Timestamp until = active + config.capacity.feed.most_seconds;
    active > 0 && until >= now ? transaction.record(PutDocument{kArchivedPlans, id, Cow(std::to_string(until))})
                               : drop_plan(transaction, id);
  }
}

}  // namespace berth
