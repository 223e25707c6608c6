#include "models/demand/profile.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace berth::demand {
namespace {

std::int64_t hour_of(const Slot& slot) { return slot.index / kSlotsInHour; }
std::uint16_t bit_of(const Slot& slot) { return static_cast<std::uint16_t>(1U << (slot.index % kSlotsInHour)); }

// Slots weigh the same, however many samples each has.
Hour summary_of(std::span<const Slot> slots, const Hour& except) {
  Hour hour;
  float demand = 0;
  for (const Slot& slot : slots) {
    for (std::size_t channel = 0; channel < kChannels; ++channel) {
      if (slot.counts[channel] == 0 || (except.seen[channel] & bit_of(slot)) != 0) continue;
      hour.seen[channel] |= bit_of(slot);
      hour.means[channel] += slot.sums[channel] / slot.counts[channel];
      if (channel != kRunning) continue;
      demand += slot.demand / slot.counts[kRunning];
      hour.variance += slot.squared_demand / slot.counts[kRunning];
    }
  }
  const auto count = [&](std::size_t channel) {
    return static_cast<float>(std::max(std::popcount(hour.seen[channel]), 1));
  };
  for (std::size_t channel = 0; channel < kChannels; ++channel) hour.means[channel] /= count(channel);
  demand /= count(kRunning);
  hour.variance = std::max((hour.variance / count(kRunning)) - (demand * demand), 0.0F);
  return hour;
}

void add_to_hour(Hour& hour, std::span<const Slot> slots) {
  const Hour offered = summary_of(slots, {});
  for (std::size_t channel = 0; channel < kChannels; ++channel) {
    if (offered.seen[channel] != 0 && (hour.seen[channel] & ~offered.seen[channel]) == 0) hour.seen[channel] = 0;
  }
  const Hour fresh = summary_of(slots, hour);
  const float gap = fresh.means[kRunning] - hour.means[kRunning] +
                    (fresh.has(kWaiting) && hour.has(kWaiting) ? fresh.means[kWaiting] - hour.means[kWaiting] : 0);
  for (std::size_t channel = 0; channel < kChannels; ++channel) {
    if (fresh.seen[channel] == 0) continue;
    hour.seen[channel] |= fresh.seen[channel];
    const float part =
        static_cast<float>(std::popcount(fresh.seen[channel])) / static_cast<float>(std::popcount(hour.seen[channel]));
    hour.means[channel] = std::lerp(hour.means[channel], fresh.means[channel], part);
    if (channel == kRunning)
      hour.variance = std::lerp(hour.variance, fresh.variance, part) + (part * (1 - part) * gap * gap);
  }
}

}  // namespace

void Slot::add(const Channels& sample) {
  for (std::size_t channel = 0; channel < kChannels; ++channel) {
    if (std::isnan(sample[channel])) continue;
    sums[channel] += sample[channel];
    ++counts[channel];
  }
  peak_memory = std::fmax(peak_memory, sample[kMemory]);
  if (std::isnan(sample[kRunning])) return;
  const float wanted = sample[kRunning] + std::fmax(sample[kWaiting], 0.0F);
  demand += wanted;
  squared_demand += wanted * wanted;
  peak_demand = std::max(peak_demand, wanted);
}

void Slot::add(const Slot& other) {
  for (std::size_t channel = 0; channel < kChannels; ++channel) {
    sums[channel] += other.sums[channel];
    counts[channel] += other.counts[channel];
  }
  demand += other.demand;
  squared_demand += other.squared_demand;
  peak_demand = std::max(peak_demand, other.peak_demand);
  peak_memory = std::max(peak_memory, other.peak_memory);
}

void Slot::scale(const Size& factors) {
  for (float* value : {&sums[kRunning], &sums[kWaiting], &demand, &peak_demand}) *value *= factors.cpus;
  squared_demand *= factors.cpus * factors.cpus;
  for (float* value : {&sums[kMemory], &peak_memory}) *value *= factors.memory_mb;
}

void join_slots(std::vector<Slot>& slots) {
  if (!std::ranges::is_sorted(slots, {}, &Slot::index)) std::ranges::sort(slots, {}, &Slot::index);
  std::size_t kept = 0;
  for (const Slot& slot : slots) {
    if (kept > 0 && slots[kept - 1].index == slot.index) {
      slots[kept - 1].add(slot);
    } else {
      slots[kept++] = slot;
    }
  }
  slots.resize(kept);
}

void Profile::add(std::span<const Slot> slots) {
  if (slots.empty()) return;
  std::vector<Slot> closed(slots.begin(), slots.end());
  if (open.index != 0) {
    hours.edit(hour_of(open)) = before_open;
    closed.insert(std::ranges::lower_bound(closed, open.index, {}, &Slot::index), open);
    join_slots(closed);
  }
  for (const Slot& slot : closed) {
    DayPeaks& day = days.edit(hour_of(slot) / kHoursInDay);
    day = {std::max(day.demand, slot.peak_demand), std::max(day.memory, slot.peak_memory)};
  }
  open = closed.back();
  closed.pop_back();
  for (auto first = closed.begin(); first != closed.end();) {
    const auto last =
        std::find_if(first, closed.end(), [&](const Slot& slot) { return hour_of(slot) != hour_of(*first); });
    add_to_hour(hours.edit(hour_of(*first)), {first, last});
    first = last;
  }
  before_open = hours.at(hour_of(open));
  add_to_hour(hours.edit(hour_of(open)), {&open, 1});
}

void Profile::forget_before(std::int64_t hour) {
  hours.forget_before(hour);
  tallies.forget_before(hour);
  days.forget_before(hour / kHoursInDay);
  if (hour_of(open) < hour) open = {};
}

void Profile::resize(const Size& to) {
  const auto factor = [](float from, float into) { return from > 0 && into > 0 ? from / into : 1; };
  const Size factors{factor(size.cpus, to.cpus), factor(size.memory_mb, to.memory_mb)};
  size = to;
  if (factors.cpus == 1 && factors.memory_mb == 1) return;
  const auto scale = [&](Hour& hour) {
    hour.means[kRunning] *= factors.cpus;
    hour.means[kWaiting] *= factors.cpus;
    hour.means[kMemory] *= factors.memory_mb;
    hour.variance *= factors.cpus * factors.cpus;
  };
  std::ranges::for_each(hours.values, scale);
  scale(before_open);
  open.scale(factors);
  for (DayPeaks& day : days.values) day = {day.demand * factors.cpus, day.memory * factors.memory_mb};
}

std::int64_t Profile::measured_until() const {
  for (std::int64_t hour = hours.end() - 1; hour >= hours.first; --hour) {
    if (const auto seen = std::ranges::max(hours.at(hour).seen); seen != 0)
      return ((hour * kSlotsInHour) + std::bit_width(seen)) * kSlotSeconds;
  }
  return 0;
}

std::int64_t Profile::span_in_slots() const {
  const auto has_run = [](const Hour& hour) { return hour.has(kRunning); };
  const auto first = std::ranges::find_if(hours.values, has_run);
  if (first == hours.values.end()) return 0;
  const auto last = std::find_if(hours.values.rbegin(), hours.values.rend(), has_run);
  return ((last.base() - 1 - first) * kSlotsInHour) + static_cast<std::int64_t>(std::bit_width(last->seen[kRunning])) -
         std::countr_zero(first->seen[kRunning]);
}

}  // namespace berth::demand
