#include "service/demand/profiles.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
#include "core/metric_names.h"
#include "models/demand/profile_codec.h"

namespace berth::demand {
namespace {

constexpr std::size_t kMostArrivedSlots = 4'000'000;

// Stalls of this share of the time, or this much swapping, are no accident.
constexpr float kTellingStall = 0.05F;
constexpr float kTellingSwapBytes = 1e6F;
constexpr float kNearlyFull = 0.9F;

// No sample can show more than all in use, so stalls stand for what is wanted beyond that.
float wanted_share(float in_use, float stalled) {
  return in_use >= kNearlyFull && stalled >= kTellingStall ? std::max(in_use, 1 + (stalled / 4)) : in_use;
}

Size size_of(const Workload& workload) {
  return {workload.sampled_cpus(), std::max(static_cast<float>(workload.amount(kMemoryMb)), 1.0F)};
}

const Consumer* workload_of(const Fleet& fleet, const Subject& subject) {
  return subject.kind == SubjectKind::kNode ? nullptr : fleet.consumer(subject.uuid);
}

// A live sample gets a time that no step of the clock repeats, since a slot that a profile has seen changes nothing.
// One from the future counts as live: it must not open a slot that true samples would then come too late for.
double profile_time(const Sample& sample, double now, double unreversed) {
  constexpr double kLiveSeconds = 60;
  return sample.time < now - kLiveSeconds ? sample.time : std::min(sample.time, now) + (unreversed - now);
}

// Shares then stay below 1 in every hour, as the model of waiting needs.
void widen_to_its_use(Profile& profile) {
  constexpr float kRounding = 0.99F;
  float greatest = 0;
  for (const Hour& hour : profile.hours.values) greatest = std::max(greatest, hour.demand());
  const float cpus = std::ceil(kRounding * greatest * profile.size.cpus);
  if (cpus > profile.size.cpus) profile.resize({cpus, profile.size.memory_mb});
}

}  // namespace

Cow<std::string> stored_profile(const Fleet& fleet, const Subject& subject) {
  const auto* found = fleet.documents(document_kind(subject)).find(subject.uuid.text());
  return found != nullptr ? *found : Cow<std::string>();
}

Channels channels_in(const Sample& sample) {
  static const std::array kNames{Symbol(kCpuMetric),     Symbol(kCpuWaitMetric),    Symbol(kMemoryMetric),
                                 Symbol(kNetworkMetric), Symbol(kDiskMetric),       Symbol("netp"),
                                 Symbol("blk"),          Symbol("memory_pressure"), Symbol("io_pressure"),
                                 Symbol(kSwapMetric)};
  std::array<float, kNames.size() + 1> values{};
  values.fill(NAN);
  for (const auto& [name, value] : sample.metrics) values[std::ranges::find(kNames, name) - kNames.begin()] = value;
  const auto [cpu, wait, memory, network, disk, link_busy, disk_busy, memory_stall, io_stall, swap, other] = values;
  Channels channels{cpu / 100, wait / 100, memory / 100, network, disk, network * network, disk * disk, NAN, NAN};
  if (sample.subject.kind != SubjectKind::kNode) {
    // A workload that stalls for memory wants more than it holds.
    if (memory_stall >= 100 * kTellingStall && memory < 100)
      channels[kMemory] = std::min(memory / 100 * (1 + (memory_stall / 25)), 1.0F);
    return channels;
  }
  channels[kMemory] =
      wanted_share(memory / 100, std::fmax(memory_stall / 100, swap >= kTellingSwapBytes ? kTellingStall : 0));
  channels[kLinkBusy] = link_busy / 100;
  // A disk that serves many requests at once may be busy all the time and keep nobody waiting.
  channels[kDiskBusy] = io_stall < 100 * kTellingStall ? disk_busy / 100 * kNearlyFull * kNearlyFull
                                                       : wanted_share(disk_busy / 100, io_stall / 100);
  return channels;
}

bool is_too_old(double time, double now) { return time < now - (kHistoryHours * kSlotsInHour * kSlotSeconds); }

void UnsavedSamples::add(const Fleet& fleet, std::span<const Sample> samples) {
  const double now = precise_unix_time();
  const double unreversed = unreversed_unix_time();
  SlotsBySubject fresh;
  std::size_t count = 0;
  auto last = fresh.end();
  for (const Sample& sample : samples) {
    const Channels shares = channels_in(sample);
    const bool is_blank = std::ranges::all_of(shares, [](float share) { return std::isnan(share); });
    if (is_blank || is_too_old(sample.time, now)) continue;
    if (last == fresh.end() || last->first != sample.subject) last = fresh.try_emplace(sample.subject).first;
    const auto index = static_cast<std::int32_t>(slot_at(profile_time(sample, now, unreversed)));
    auto& slots = last->second;
    if (slots.empty() || slots.back().index != index) {
      slots.push_back({index});
      ++count;
    }
    slots.back().add(shares);
  }
  for (auto& [subject, slots] : fresh) {
    const Consumer* workload = workload_of(fleet, subject);
    if (workload == nullptr) continue;
    for (const Size size = size_of(workload->workload()); Slot & slot : slots) slot.scale(size);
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
  const Consumer* consumer = workload_of(fleet, subject);
  const Workload workload = consumer != nullptr ? consumer->workload() : Workload();
  if (consumer != nullptr) {
    const Size size = size_of(workload);
    reading.profile.resize(size);
    for (Slot& slot : reading.unsaved) slot.scale({1 / size.cpus, 1 / size.memory_mb});
  }
  reading.profile.add(reading.unsaved);
  // While the clock is in doubt more is kept, but no more than a profile can store.
  const std::int64_t hour = hour_at(now);
  const std::int64_t settled = hour_at(static_cast<double>(settled_unix_time()));
  reading.profile.forget_before(std::clamp(settled, hour - kHistoryHours, hour) - kHistoryHours);
  if (workload.may_exceed_claim()) widen_to_its_use(reading.profile);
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
