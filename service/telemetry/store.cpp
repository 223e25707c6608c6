#include "service/telemetry/store.h"

#include "core/metric_names.h"

namespace berth {
namespace {

// Readers get the lock between slices of a large batch.
constexpr std::size_t kSamplesPerLock = 1024;
// Old samples that say no more than a profile does are kept only while the store is this empty, so that weeks of
// history cost no memory here.
constexpr double kHistoryAgeSeconds = 3600;
constexpr std::size_t kBudgetPerHistoryByte = 128;

bool is_kept_by_profiles(const Sample& sample) {
  return std::ranges::all_of(
      sample.metrics, [](const auto& metric) { return std::ranges::count(kProfiledMetrics, metric.first.text()) > 0; });
}

}  // namespace

std::size_t TelemetryStore::add(std::span<const Sample> samples, const TelemetryConfig& config, double now) {
  std::size_t dropped = 0;
  for (std::size_t first = 0; first < samples.size(); first += kSamplesPerLock) {
    const std::scoped_lock lock(mutex_);
    for (const Sample& sample : samples.subspan(first, std::min(kSamplesPerLock, samples.size() - first))) {
      const bool is_history = sample.time < now - std::max(kHistoryAgeSeconds, config.expiry_seconds);
      if (is_history && bytes_ > config.memory_bytes / kBudgetPerHistoryByte && is_kept_by_profiles(sample)) continue;
      if (bytes_ > config.memory_bytes && row_cap_ > 1) make_room(config);
      if (bytes_ > config.memory_bytes && !entries_.contains(sample.subject)) {
        ++dropped;
        continue;
      }
      const auto [found, is_new] = entries_.try_emplace(sample.subject);
      Entry& entry = found->second;
      bytes_ -= is_new ? 0 : entry.ring.bytes();
      // Rows from the future would pass for the latest until their time came.
      if (!is_history && sample.time <= now + kClockSlackSeconds) entry.ring.drop_after(now + kClockSlackSeconds);
      if (entry.ring.add(sample, std::min(config.samples, row_cap_))) entry.revision = ++revision_;
      bytes_ += entry.ring.bytes();
      entry.arrived_at = now;
      earliest_arrival_ = std::min(earliest_arrival_, now);
    }
  }
  return dropped;
}

// It aims well below the budget, so that it is not needed again soon.
void TelemetryStore::make_room(const TelemetryConfig& config) {
  const auto bytes_at = [this](std::size_t rows) {
    std::size_t sum = 0;
    for (const auto& [subject, entry] : entries_) sum += entry.ring.bytes_at(rows);
    return sum;
  };
  row_cap_ = std::min(row_cap_, config.samples);
  while (row_cap_ > 1 && bytes_at(row_cap_) > config.memory_bytes / 4 * 3) row_cap_ = row_cap_ * 3 / 4;
  bytes_ = 0;
  for (auto& [subject, entry] : entries_) {
    entry.ring.shrink(row_cap_);
    bytes_ += entry.ring.bytes();
  }
}

void TelemetryStore::expire(double cutoff) {
  const std::scoped_lock lock(mutex_);
  if (cutoff <= earliest_arrival_) return;
  earliest_arrival_ = INFINITY;
  const auto erased = std::erase_if(entries_, [&](const auto& entry) {
    if (entry.second.arrived_at >= cutoff) {
      earliest_arrival_ = std::min(earliest_arrival_, entry.second.arrived_at);
      return false;
    }
    bytes_ -= entry.second.ring.bytes();
    return true;
  });
  if (erased > 0) row_cap_ = SIZE_MAX;
}

Series TelemetryStore::series(const Subject& subject, double since, std::size_t most) const {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(subject);
  return found == entries_.end() ? Series() : found->second.ring.series(since, most);
}

bool TelemetryStore::has(const Subject& subject) const {
  const std::scoped_lock lock(mutex_);
  return entries_.contains(subject);
}

std::vector<TelemetryStore::Summary> TelemetryStore::list(SubjectKind kind, std::uint64_t revision) const {
  std::vector<Summary> listed;
  const std::scoped_lock lock(mutex_);
  if (revision >= revision_) return listed;
  for (auto at = entries_.lower_bound({kind, {}}); at != entries_.end() && at->first.kind == kind; ++at) {
    if (at->second.revision > revision)
      listed.push_back({at->first.uuid, at->second.revision, at->second.ring.newest()});
  }
  return listed;
}

TelemetryStore::Usage TelemetryStore::usage() const {
  const std::scoped_lock lock(mutex_);
  return {entries_.size(), bytes_};
}

}  // namespace berth
