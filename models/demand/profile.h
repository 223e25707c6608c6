// A workload's or a node's use over the last five weeks, hour by hour.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

namespace berth::demand {

inline constexpr std::int64_t kSlotSeconds = 300;
inline constexpr std::int64_t kSlotsInHour = 12;
inline constexpr std::int64_t kHoursInDay = 24;
inline constexpr std::int64_t kHistoryHours = 35 * kHoursInDay;

// Hours and slots count from 1970, in UTC.
inline std::int64_t slot_at(double time) { return static_cast<std::int64_t>(time) / kSlotSeconds; }
inline std::int64_t hour_at(double time) { return slot_at(time) / kSlotsInHour; }

enum Channel : std::uint8_t {
  // Channels: of the CPUs' time running, of their time waiting for a core, and of the memory.
  kRunning,
  kWaiting,
  kMemory,
  // Bytes a second, and their squares, which tell of bursts.
  kNetwork,
  kDisk,
  kNetworkSquared,
  kDiskSquared,
  // Of a node only: the shares of its link and of its disk that are in use.
  kLinkBusy,
  kDiskBusy
};
inline constexpr std::size_t kChannels = 9;
using Channels = std::array<float, kChannels>;
inline constexpr Channels kNothingMeasured{NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};

// What the shares are of. 0 is not known, and so is always the present size.
struct Size {
  float cpus = 0;
  float memory_mb = 0;
};

// The samples of five minutes. Demand is running plus waiting.
struct Slot {
  std::int32_t index = 0;
  Channels sums{};
  Channels counts{};
  float demand = 0;  // These two are summed over the samples that have kRunning.
  float squared_demand = 0;
  float peak_demand = 0;
  float peak_memory = 0;

  // NaN is not measured.
  void add(const Channels& sample);
  void add(const Slot& other);
  void scale(const Size& factors);
};

// Sorts them, and joins those with the same index.
void join_slots(std::vector<Slot>& slots);

struct Hour {
  std::array<std::uint16_t, kChannels> seen{};  // A bit for each slot.
  Channels means{};                             // A wait that no slot has seen is inferred, or 0.
  float variance = 0;                           // Of the demand: its bursts.

  [[nodiscard]] bool has(Channel channel) const { return seen[channel] != 0; }
  // Where some slots have a wait, those without one count as having none.
  [[nodiscard]] float waiting() const {
    const int timed = std::popcount(seen[kWaiting]);
    const int all = std::popcount(seen[kRunning]);
    return timed > 0 && timed < all ? means[kWaiting] * static_cast<float>(timed) / static_cast<float>(all)
                                    : means[kWaiting];
  }
  [[nodiscard]] float demand() const { return means[kRunning] + waiting(); }
};

struct DayPeaks {
  float demand = 0;
  float memory = 0;
};

// What a node's residents of the time did in one hour, in cores unless a name says otherwise. It stays when they leave.
struct HourTally {
  float claimed_cpus = 0;
  float sampled_cpus = 0;
  float running = 0;
  float variance = 0;       // Of the number of runnable threads.
  float waiting = 0;        // Measured or inferred.
  float stretch = 0;        // Wanted time over time had, for work whose wait is not measured.
  float timed_running = 0;  // These two are of the work whose wait is.
  float timed_waiting = 0;
  float claimed_mb = 0;
  float unseen_mb = 0;              // Claimed, and not reported as in use.
  std::array<float, 3> supplies{};  // Reported as in use, by Supply.
};

// Values for consecutive hours or days.
template <typename Value>
struct Timeline {
  std::int64_t first = 0;
  std::vector<Value> values;

  [[nodiscard]] std::int64_t end() const { return first + std::ssize(values); }
  // A blank one beyond its ends.
  [[nodiscard]] const Value& at(std::int64_t index) const {
    static constexpr Value kBlank{};
    return index >= first && index < end() ? values[index - first] : kBlank;
  }
  Value& edit(std::int64_t index) {
    if (values.empty()) first = index;
    if (index < first) {
      values.insert(values.begin(), first - index, Value{});
      first = index;
    }
    if (index >= end()) values.resize(index - first + 1);
    return values[index - first];
  }
  void forget_before(std::int64_t index) {
    if (index <= first) return;
    values.erase(values.begin(), values.begin() + std::min(index - first, std::ssize(values)));
    first = index;
  }
};

struct Profile {
  Size size;             // Of a workload only.
  Timeline<Hour> hours;  // With `open` in them.
  Timeline<DayPeaks> days;
  Timeline<HourTally> tallies;  // Of a node only.
  // The newest slot, which may yet get more samples, and its hour as it would be without it.
  Slot open;
  Hour before_open;

  // `slots` are joined. One that the profile has seen changes nothing, so history may come twice and in any order;
  // but an hour that comes again whole replaces the one before.
  void add(std::span<const Slot> slots);
  void forget_before(std::int64_t hour);
  // Makes the shares those of another size, so that the cores and megabytes stay. A share may then exceed 1.
  void resize(const Size& to);
  // From the first slot with a running time to the last; 0 if there is none.
  [[nodiscard]] std::int64_t span_in_slots() const;
  [[nodiscard]] bool has(Channel channel) const {
    return std::ranges::any_of(hours.values, [channel](const Hour& hour) { return hour.has(channel); });
  }
  // When the last slot with a sample ends, in seconds since 1970; 0 if there is none.
  [[nodiscard]] std::int64_t measured_until() const;
};

}  // namespace berth::demand
