#include "service/ts_dtw/recorder.h"

#include "base/clock.h"
#include "service/matrix/matrices.h"
#include "service/telemetry/config.h"
#include "service/telemetry/store.h"
#include "service/ts_dtw/documents.h"
#include "service/ts_dtw/matcher.h"

namespace berth {
namespace {

constexpr std::array<std::string_view, 1> kSlowdownMetric{"slowdown"};
// A run this much shorter than the run alone was cut off.
constexpr double kLeastFinishedShare = 0.8;

}  // namespace

HistoryRecorder::HistoryRecorder(const JobContext& context)
    : context_(&context),
      gathered_(context.metrics->counter("history_gathered_total", "History records made of finished workloads.")) {}

float HistoryRecorder::final_slowdown(const Fleet& fleet, const Consumer& finished, double now) const {
  const Sketch reported =
      sketch_of(context_->telemetry->series({SubjectKind::kWorkload, finished.uuid}).select(kSlowdownMetric));
  double slowdown = NAN;
  if (!reported.empty()) {
    slowdown = mean_of(reported.begin()->second);
  } else if (const auto start = started_.find(finished.uuid); start != started_.end() && finished.moved_at == 0) {
    const double share = (now - start->second) / solo_seconds(fleet, finished.workload_class.text()).value_or(NAN);
    if (share >= kLeastFinishedShare) slowdown = share;
  }
  return slowdown >= 1 / kMaxSlowdown && slowdown <= kMaxSlowdown ? static_cast<float>(slowdown) : NAN;
}

std::optional<HistoryRecord> HistoryRecorder::record_of(const Fleet& fleet, const Node& before, double now) const {
  const Node& after = *fleet.tree_of(before.root().uuid);
  const auto runs_here = [&](const Consumer& consumer) {
    return std::ranges::count(previous_->residences(consumer), before.id, &Residence::node) > 0;
  };
  std::map<Uuid, float> finished;
  before.consumers.for_each([&](const Uuid& uuid, const Cow<Consumer>& consumer) {
    if (after.consumers.find(uuid) != nullptr || fleet.consumer(uuid) != nullptr) return;
    if (consumer->workload_class.empty() || !runs_here(*consumer)) return;
    if (const float slowdown = final_slowdown(fleet, *consumer, now); !std::isnan(slowdown)) finished[uuid] = slowdown;
  });
  if (finished.empty()) return std::nullopt;

  HistoryRecord record{before.root().type, {}, recent_sketch(*context_, before.root().uuid, now)};
  before.consumers.for_each([&](const Uuid& uuid, const Cow<Consumer>& consumer) {
    if (!runs_here(*consumer)) return;
    const Provider* vm = vm_of(before, *consumer);
    record.applications.push_back(
        {consumer->workload_class, vm != nullptr ? vm->name : "", finished.contains(uuid) ? finished[uuid] : NAN});
  });
  if (record.counters.empty() || record.applications.size() > kMaxRecordApplications) return std::nullopt;
  return record;
}

// A consumer's own time changes with every amendment, so the first one seen is kept.
void HistoryRecorder::note_starts(const Fleet& fleet, std::span<const Node* const> nodes) {
  std::erase_if(started_, [&](const auto& entry) { return fleet.consumer(entry.first) == nullptr; });
  if (fleet.documents(kSoloTimeDocuments).empty()) return;
  for (const Node* node : nodes) {
    node->consumers.for_each([&](const Uuid& uuid, const Cow<Consumer>& consumer) {
      if (solo_seconds(fleet, consumer->workload_class.text())) started_.try_emplace(uuid, consumer->updated_at);
    });
  }
}

void HistoryRecorder::store(const std::vector<HistoryRecord>& records, std::size_t most) const {
  const std::string kind(kRecordDocuments);
  std::vector<PutDocument> documents;
  for (const auto& record : records) {
    const std::string name = std::string(kGatheredPrefix) + Uuid::ordered().text();
    documents.push_back({kind, name, Cow(encode_record(name, record))});
  }
  context_->writer->run([&](Transaction& transaction) {
    for (const auto& document : documents) transaction.record(document);
    const auto names = gathered_records(transaction.fleet());
    for (std::size_t at = 0; at + most < names.size(); ++at) transaction.record(DropDocument{kind, names[at]});
  });
  gathered_.add(static_cast<double>(records.size()));
}

void HistoryRecorder::gather() {
  const TelemetryConfig config = context_->config()->of<TelemetryConfig>();
  const Snapshot fleet = context_->writer->snapshot();
  if (fleet == previous_) return;
  const double now = precise_unix_time();
  std::vector<const Node*> nodes;
  std::vector<HistoryRecord> records;
  for (const auto& summary : context_->telemetry->list(SubjectKind::kNode)) {
    const Node* node = fleet->tree_of(summary.uuid);
    if (config.history_records == 0 || node == nullptr || summary.newest < now - config.expiry_seconds) continue;
    nodes.push_back(node);
    const Node* before = previous_ ? previous_->tree_of(summary.uuid) : nullptr;
    // Snapshots share the nodes that did not change.
    if (before == nullptr || before == node) continue;
    if (auto record = record_of(*fleet, *before, now)) records.push_back(std::move(*record));
  }
  note_starts(*fleet, nodes);
  previous_ = fleet;
  if (!records.empty() && context_->replicas->is_leader()) store(records, config.history_records);
}

}  // namespace berth
