#include "service/ts_dtw/matcher.h"

#include "base/clock.h"
#include "service/ledger/table.h"
#include "service/scheduler/chain.h"
#include "service/telemetry/config.h"
#include "service/telemetry/store.h"
#include "service/ts_dtw/documents.h"

namespace berth {
namespace {

constexpr double kMatchingSecondsPerRound = 0.25;

bool weighs_by_history(const Sections& config) {
  return std::ranges::any_of(config.of<Chains>(),
                             [](const auto& entry) { return entry.second->charged.has(SlowdownSource::kModel); });
}

}  // namespace

Sketch recent_sketch(const JobContext& context, const Uuid& node, double now) {
  const TelemetryConfig config = context.config()->of<TelemetryConfig>();
  Sketch sketch =
      sketch_of(context.telemetry->series({SubjectKind::kNode, node}, now - config.expiry_seconds, config.window));
  while (sketch.size() > kMaxCounters) sketch.erase(std::prev(sketch.end()));
  return sketch;
}

HistoryMatcher::HistoryMatcher(const JobContext& context)
    : context_(&context),
      matches_(context.metrics->counter("history_matches_total", "Node series matched against history records.")),
      round_time_(context.metrics->timer("history_matching_seconds", "Time of a round of matching.")) {}

bool HistoryMatcher::renew_history(const Fleet& fleet) {
  const Fleet::Documents& documents = fleet.documents(kRecordDocuments);
  if (are_same_documents(documents, documents_)) return false;
  std::map<const std::string*, HistoryRecord> records;
  std::vector<const HistoryRecord*> by_name;
  documents.for_each([&](const std::string& /*name*/, const Cow<std::string>& text) {
    auto parsed = records_.extract(text.get());
    by_name.push_back(&(records[text.get()] = parsed ? std::move(parsed.mapped()) : decode_record(*text)));
  });
  const auto before = std::exchange(history_, std::make_shared<const History>(by_name));
  for (auto& [uuid, matched] : nodes_) {
    // An old match serves until the node's turn comes, so that a large fleet is not blind after each new record.
    if (matched.excess)
      matched.excess = std::make_shared<const std::vector<float>>(history_->adopt(*before, *matched.excess));
    matched.revision = 0;
  }
  records_ = std::move(records);
  documents_ = documents;
  return true;
}

bool HistoryMatcher::match_nodes(const Fleet& fleet, const Sections& config) {
  const double now = precise_unix_time();
  std::map<Uuid, Matched> fresh;
  std::vector<std::pair<std::uint64_t, TelemetryStore::Summary>> due;
  for (const auto& summary : context_->telemetry->list(SubjectKind::kNode)) {
    if (summary.newest < now - config.of<TelemetryConfig>().expiry_seconds || fleet.tree_of(summary.uuid) == nullptr)
      continue;
    fresh.insert(nodes_.extract(summary.uuid));
    const Matched& matched = fresh[summary.uuid];
    if (matched.revision != summary.revision) due.emplace_back(matched.round, summary);
  }
  const bool has_expired = !nodes_.empty();
  nodes_ = std::move(fresh);
  if (due.empty()) return has_expired;

  std::ranges::stable_sort(due, {}, [](const auto& entry) { return entry.first; });
  const Stopwatch watch;
  ++round_;
  for (const auto& [round, summary] : due) {
    const Node& node = *fleet.tree_of(summary.uuid);
    auto excess = history_->match(recent_sketch(*context_, summary.uuid, now), node.resident_count(), node.root().type);
    nodes_[summary.uuid] = {std::make_shared<const std::vector<float>>(std::move(excess)), summary.revision, round_};
    matches_.add();
    if (watch.seconds() > kMatchingSecondsPerRound) break;
  }
  round_time_.observe(watch.seconds());
  return true;
}

void HistoryMatcher::refresh() {
  const std::scoped_lock lock(mutex_);
  const auto config = context_->config();
  if (!weighs_by_history(*config)) return;
  const Snapshot fleet = context_->writer->snapshot();
  unpublished_ |= renew_history(*fleet);
  if (!history_) return;
  unpublished_ |= match_nodes(*fleet, *config);
  if (!unpublished_ && fleet->overlays().find<HistoryMatches>() != nullptr) return;
  std::vector<HistoryMatches::Match> matches;
  for (const auto& [uuid, matched] : nodes_) {
    if (matched.excess) matches.push_back({uuid, matched.excess});
  }
  HistoryMatches matched(history_, *fleet, matches);
  context_->writer->run_derivation([&](Transaction& transaction) { transaction.overlay(std::move(matched)); });
  unpublished_ = false;
}

}  // namespace berth
