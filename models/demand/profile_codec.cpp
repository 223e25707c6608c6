#include "models/demand/profile_codec.h"

#include <bit>
#include <cstring>
#include <utility>

#include "base/compression.h"
#include "base/error.h"
#include "core/demand.h"

namespace berth::demand {
namespace {

static_assert(std::endian::native == std::endian::little, "numbers are stored as they lie in memory");

constexpr char kProfileVersion = 2;
constexpr std::size_t kMostPlainBytes = 1 << 18;
constexpr float kDeviationSteps = 64;
constexpr float kMemorySteps = 100;

float deviation_of(float mean_square, float mean) { return std::sqrt(std::max(mean_square - (mean * mean), 0.0F)); }

// A field's value for every hour comes before the next field's, and a byte is written as its difference from the one
// before. Small differences compress well, whichever field they are of.
class ProfileWriter {
 public:
  template <typename Number>
  void number(const Number& value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  template <typename Value>
  void extent(const Timeline<Value>& timeline) {
    number(static_cast<std::int32_t>(timeline.first));
    number(static_cast<std::uint16_t>(timeline.values.size()));
  }
  void share(float value, float scale) { byte(pack_share(value / scale)); }
  void steps(float value, float steps) { byte(static_cast<std::uint8_t>(std::min((value * steps) + 0.5F, 255.0F))); }
  void deviation(float variance, float scale) { steps(std::sqrt(variance) / scale, kDeviationSteps); }
  // Bursts are noise, and in coarser steps they take half the room.
  void square(float mean_square, float mean, float scale) {
    constexpr int kStep = 15;
    byte(
        static_cast<std::uint8_t>((pack_share(deviation_of(mean_square, mean) / scale) + (kStep / 2)) / kStep * kStep));
  }
  // The upper half of a float.
  void rough(float value) { number(static_cast<std::uint16_t>((std::bit_cast<std::uint32_t>(value) + 0x8000) >> 16)); }

  std::string bytes;

 private:
  void byte(std::uint8_t value) { number(static_cast<std::uint8_t>(value - std::exchange(last_byte_, value))); }

  std::uint8_t last_byte_ = 0;
};

class ProfileReader {
 public:
  explicit ProfileReader(std::string_view bytes) : bytes_(bytes) {}

  template <typename Number>
  void number(Number& value) {
    if (bytes_.size() < sizeof value) invalid("the profile is cut short");
    std::memcpy(&value, bytes_.data(), sizeof value);
    bytes_.remove_prefix(sizeof value);
  }
  template <typename Value>
  void extent(Timeline<Value>& timeline) {
    timeline.first = next<std::int32_t>();
    timeline.values.resize(next<std::uint16_t>());
  }
  void share(float& value, float scale) { value = unpack_share(byte()) * scale; }
  void steps(float& value, float steps) { value = static_cast<float>(byte()) / steps; }
  void deviation(float& variance, float scale) {
    steps(variance, kDeviationSteps / scale);
    variance *= variance;
  }
  void square(float& mean_square, float mean, float scale) {
    share(mean_square, scale);
    mean_square = (mean_square * mean_square) + (mean * mean);
  }
  void rough(float& value) { value = std::bit_cast<float>(std::uint32_t{next<std::uint16_t>()} << 16); }

 private:
  template <typename Number>
  Number next() {
    Number value = 0;
    number(value);
    return value;
  }

  std::uint8_t byte() { return last_byte_ += next<std::uint8_t>(); }

  std::string_view bytes_;
  std::uint8_t last_byte_ = 0;
};

// A channel of bytes, with the deviation in place of the mean square, which rounding would swamp.
void transfer_bytes(auto& codec, auto& hours, Channel channel, Channel squared, const Channels& scales) {
  for (auto& hour : hours) codec.share(hour.means[channel], scales[channel]);
  for (auto& hour : hours) codec.square(hour.means[squared], hour.means[channel], scales[squared]);
}

// One list serves the writer and the reader. Any edit here needs a new version. `scales` are the greatest values there
// can be, and 0 for a later channel that no hour has.
void transfer_profile(auto& codec, auto& profile, Channels scales, char version) {
  const std::size_t channels = version >= 2 ? kChannels : std::size_t{kNetwork};
  const auto numbers = [&](auto& values) {
    for (std::size_t channel = 0; channel < channels; ++channel) codec.number(values[channel]);
  };
  auto& open = profile.open;
  if (version >= 2) {
    numbers(scales);
    codec.number(profile.size);
  } else {
    codec.number(scales[kWaiting]);
  }
  codec.number(open.index);
  numbers(open.sums);
  numbers(open.counts);
  for (auto* value : {&open.demand, &open.squared_demand, &open.peak_demand, &open.peak_memory}) codec.number(*value);
  numbers(profile.before_open.seen);
  numbers(profile.before_open.means);
  codec.number(profile.before_open.variance);

  codec.extent(profile.hours);
  auto& hours = profile.hours.values;
  for (std::size_t channel = 0; channel < channels; ++channel) {
    if (scales[channel] == 0) continue;
    for (auto& hour : hours) codec.number(hour.seen[channel]);
  }
  for (auto& hour : hours) codec.share(hour.means[kRunning], scales[kRunning]);
  for (auto& hour : hours) codec.share(hour.means[kWaiting], scales[kWaiting]);
  for (auto& hour : hours) codec.steps(hour.means[kMemory], kMemorySteps / scales[kMemory]);
  for (auto& hour : hours) codec.deviation(hour.variance, std::max(scales[kRunning], scales[kWaiting]));
  if (scales[kNetwork] > 0) transfer_bytes(codec, hours, kNetwork, kNetworkSquared, scales);
  if (scales[kDisk] > 0) transfer_bytes(codec, hours, kDisk, kDiskSquared, scales);
  for (const Channel channel : {kLinkBusy, kDiskBusy}) {
    if (scales[channel] == 0) continue;
    for (auto& hour : hours) codec.share(hour.means[channel], scales[channel]);
  }

  codec.extent(profile.days);
  for (auto& day : profile.days.values) codec.rough(day.demand);
  for (auto& day : profile.days.values) codec.steps(day.memory, kMemorySteps / scales[kMemory]);

  codec.extent(profile.tallies);
  for (const auto field :
       {&HourTally::claimed_cpus, &HourTally::sampled_cpus, &HourTally::running, &HourTally::variance,
        &HourTally::waiting, &HourTally::stretch, &HourTally::timed_running, &HourTally::timed_waiting}) {
    for (auto& tally : profile.tallies.values) codec.rough(tally.*field);
  }
  if (version < 2) return;
  for (const auto field : {&HourTally::claimed_mb, &HourTally::unseen_mb}) {
    for (auto& tally : profile.tallies.values) codec.rough(tally.*field);
  }
  for (const Supply supply : kSupplies) {
    for (auto& tally : profile.tallies.values) codec.rough(tally.supplies[supply]);
  }
}

}  // namespace

std::string encode_profile(const Profile& profile) {
  // Powers of two, so that they seldom change: each change rounds the shares again.
  Channels scales{1, 1, 1};
  for (const Hour& hour : profile.hours.values) {
    Channels values = hour.means;
    values[kNetworkSquared] = deviation_of(values[kNetworkSquared], values[kNetwork]);
    values[kDiskSquared] = deviation_of(values[kDiskSquared], values[kDisk]);
    for (std::size_t channel = 0; channel < kChannels; ++channel) {
      if (hour.seen[channel] != 0) scales[channel] = std::max(scales[channel], 1.0F);
      while (scales[channel] > 0 && scales[channel] < values[channel]) scales[channel] *= 2;
    }
  }
  ProfileWriter plain;
  transfer_profile(plain, profile, scales, kProfileVersion);
  return kProfileVersion + compress(plain.bytes);
}

Profile decode_profile(std::string_view bytes) {
  if (bytes.empty() || bytes[0] < 1 || bytes[0] > kProfileVersion)
    invalid("the profile is of a version that this berth does not know");
  const std::string plain = decompress(bytes.substr(1), kMostPlainBytes);
  Profile profile;
  ProfileReader reader(plain);
  transfer_profile(reader, profile, {1, 1, 1}, bytes[0]);
  return profile;
}

}  // namespace berth::demand
