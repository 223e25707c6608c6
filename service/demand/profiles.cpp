#include "service/demand/profiles.h"

#include "base/error.h"
#include "base/log.h"
#include "core/metric_names.h"
#include "models/demand/profile_codec.h"

namespace berth::demand {
namespace {

constexpr std::size_t kMostArrivedSlots = 6'000'000;

std::size_t channel_of(const Symbol& metric) {
  static const std::array<Symbol, kChannels> names{Symbol(kCpuMetric), Symbol(kCpuWaitMetric), Symbol(kMemoryMetric)};
  return std::ranges::find(names, metric) - names.begin();
}

bool is_too_old(const Sample& sample, double now) {
  return sample.time < now - (kHistoryHours * kSlotsInHour * kSlotSeconds);
}

}  // namespace

Cow<std::string> stored_profile(const Fleet& fleet, const Subject& subject) {
  const auto* found = fleet.documents(document_kind(subject)).find(subject.uuid.text());
  return found != nullptr ? *found : Cow<std::string>();
}

Shares shares_in(const Sample& sample) {
  Shares shares{NAN, NAN, NAN};
  for (const auto& [name, value] : sample.metrics) {
    const std::size_t channel = channel_of(name);
    if (channel < kChannels && value >= 0 &&
        value <= greatest_per_cent(name.text(), sample.subject.kind == SubjectKind::kNode))
      shares[channel] = value / 100;
  }
  return shares;
}

bool is_kept_by_profiles(const Sample& sample, double now) {
  return !is_too_old(sample, now) &&
         std::ranges::all_of(sample.metrics, [](const auto& metric) { return channel_of(metric.first) < kChannels; });
}

void UnsavedSamples::add(std::span<const Sample> samples, double now) {
  SlotsBySubject fresh;
  std::size_t count = 0;
  auto last = fresh.end();
  for (const Sample& sample : samples) {
    const Shares shares = shares_in(sample);
    const bool is_blank = std::ranges::all_of(shares, [](float share) { return std::isnan(share); });
    if (is_blank || is_too_old(sample, now)) continue;
    if (last == fresh.end() || last->first != sample.subject) last = fresh.try_emplace(sample.subject).first;
    // A clock that runs ahead must not open a slot that true samples would then come too late for.
    const auto index = static_cast<std::int32_t>(slot_at(std::min(sample.time, now)));
    auto& slots = last->second;
    if (slots.empty() || slots.back().index != index) {
      slots.push_back({index});
      ++count;
    }
    slots.back().add(shares);
  }
  const std::scoped_lock lock(mutex_);
  if (arrived_slots_ > kMostArrivedSlots)
    fail(Fault::kUnavailable, "Too many samples are waiting. None of these was taken; try again shortly.");
  arrived_slots_ += count;
  arrived_.merge(fresh);
  for (const auto& [subject, slots] : fresh) {
    auto& waiting = arrived_[subject];
    if (slots.size() == 1 && waiting.back().index == slots.front().index) {
      waiting.back().add(slots.front());
      --arrived_slots_;
    } else {
      waiting.insert(waiting.end(), slots.begin(), slots.end());
    }
  }
}

std::vector<Subject> UnsavedSamples::admit() {
  SlotsBySubject arrived;
  {
    const std::scoped_lock lock(mutex_);
    arrived.swap(arrived_);
    arrived_slots_ = 0;
  }
  std::vector<Subject> subjects;
  for (auto& [subject, slots] : arrived) {
    subjects.push_back(subject);
    join_slots(slots);
    const std::scoped_lock lock(mutex_);
    auto& kept = admitted_[subject];
    slots.insert(slots.begin(), kept.begin(), kept.end());
    join_slots(slots);
    kept = std::move(slots);
  }
  return subjects;
}

std::size_t UnsavedSamples::arrived_slots() const {
  const std::scoped_lock lock(mutex_);
  return arrived_slots_;
}

UnsavedSamples::Reading UnsavedSamples::read(const Fleet& fleet, const Subject& subject, double now) const {
  Reading reading{.stored = stored_profile(fleet, subject)};
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = admitted_.find(subject); found != admitted_.end()) reading.unsaved = found->second;
  }
  try {
    if (reading.stored) reading.profile = decode_profile(*reading.stored);
  } catch (const Error& error) {
    log(LogLevel::kWarning, "the history of {} starts afresh, as {}", subject.uuid.text(), error.what());
  }
  reading.profile.add(reading.unsaved);
  reading.profile.forget_before(hour_at(now) - kHistoryHours);
  return reading;
}

std::vector<Subject> UnsavedSamples::subjects_before(std::int64_t slot) const {
  std::vector<Subject> subjects;
  const std::scoped_lock lock(mutex_);
  for (const auto& [subject, slots] : admitted_) {
    if (slots.front().index < slot) subjects.push_back(subject);
  }
  return subjects;
}

void UnsavedSamples::forget(const Subject& subject) {
  const std::scoped_lock lock(mutex_);
  admitted_.erase(subject);
}

}  // namespace berth::demand
