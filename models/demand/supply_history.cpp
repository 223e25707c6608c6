#include "models/demand/supply_history.h"

namespace berth::demand {
namespace {

constexpr BySupply<Channel> kAmountChannels{kMemory, kNetwork, kDisk};
constexpr BySupply<Channel> kSquaredChannels{kMemory, kNetworkSquared, kDiskSquared};
constexpr BySupply<Channel> kBusyChannels{kMemory, kLinkBusy, kDiskBusy};
// For a node that says how busy it is, but not with how many bytes. They are the agent's defaults.
constexpr BySupply<float> kNominalBandwidth{0, 125e6F, 500e6F};
// A device that was never this busy shows little of what it could do.
constexpr float kTellingBusyShare = 0.2F;
// A guest may yet touch what it has not: the deviation, as a share of that memory.
constexpr float kMemorySurprise = 0.1F;
// Bytes come in rare bursts, which a normal sum with their measured variance would understate.
constexpr float kBurstsUnseen = 1.5F;

HourUse supply_in(const Hour& hour, Supply supply, float memory_mb) {
  const Channel channel = kAmountChannels[supply];
  const int slots = std::popcount(hour.seen[channel]);
  const float mean = hour.means[channel];
  if (supply == kMemorySupply) return {mean * memory_mb, 0, slots};
  return {mean, std::max(hour.means[kSquaredChannels[supply]] - (mean * mean), 0.0F), slots};
}

HourUse resident_load(const ResidentProfile& resident, Supply supply, std::int64_t when) {
  const Hour& hour = resident.profile.hours.at(when);
  const HourUse own = supply_in(hour, supply, resident.memory_mb);
  if (!resident.has_network_disk || supply == kMemorySupply) return own;
  const HourUse disk = supply_in(hour, kDiskSupply, 0);
  return supply == kDiskSupply
             ? HourUse()
             : HourUse{own.mean + disk.mean, own.variance + disk.variance, std::max(own.slots, disk.slots)};
}

float fitted_bandwidth(const Profile& node, Supply supply, float stated) {
  float products = 0;
  float squares = 0;
  float busiest = -1;
  for (const Hour& hour : node.hours.values) {
    if (!hour.has(kBusyChannels[supply])) continue;
    const float busy = hour.means[kBusyChannels[supply]];
    busiest = std::max(busiest, busy);
    if (!hour.has(kAmountChannels[supply])) continue;
    products += busy * hour.means[kAmountChannels[supply]];
    squares += busy * busy;
  }
  const float fitted = squares > 0 ? products / squares : 0;
  if (busiest < 0) return 0;
  // A link carries its speed in each direction, and the bytes are of both.
  if (stated > 0) return supply == kNetworkSupply && fitted > stated ? std::min(fitted, 2 * stated) : 0;
  return fitted > 0 && busiest >= kTellingBusyShare ? fitted : std::max(fitted, kNominalBandwidth[supply]);
}

}  // namespace

Timeline<HourUse> supply_use_in(const Profile& profile, Supply supply, float memory_mb) {
  Timeline<HourUse> use{profile.hours.first};
  for (const Hour& hour : profile.hours.values) use.values.push_back(supply_in(hour, supply, memory_mb));
  return use;
}

void tally_supplies(Profile& node, std::span<const ResidentProfile> residents, std::int64_t hour) {
  constexpr float kRounding = 0.99F;
  HourTally now;
  for (const ResidentProfile& resident : residents) {
    const bool has_run = !resident.is_stopped || resident.profile.hours.at(hour).has(kMemory);
    if (hour < resident.moved_in || !has_run) continue;
    for (const Supply supply : kSupplies) now.supplies[supply] += resident_load(resident, supply, hour).mean;
    now.claimed_mb += resident.memory_mb;
    now.unseen_mb += std::max(resident.memory_mb - resident_load(resident, kMemorySupply, hour).mean, 0.0F);
  }
  HourTally& kept = node.tallies.edit(hour);
  if (now.claimed_mb < kept.claimed_mb * kRounding) return;
  std::tie(kept.claimed_mb, kept.unseen_mb, kept.supplies) = std::tie(now.claimed_mb, now.unseen_mb, now.supplies);
}

SupplyHistory::SupplyHistory(const Node& node, const Profile& own)
    : own_(&own), memory_(summed_inventory(node, kMemoryMb)) {
  stated_[kNetworkSupply] = static_cast<float>(node.root().hardware.network_bytes);
  stated_[kDiskSupply] = static_cast<float>(node.root().hardware.disk_bytes);
  for (const Supply supply : {kNetworkSupply, kDiskSupply})
    bandwidth_[supply] = fitted_bandwidth(own, supply, stated_[supply]);
  for (std::int64_t hour = own.hours.first; hour < own.hours.end(); ++hour) {
    if (own.hours.at(hour).has(kMemory) && (claimed_mb_ == 0 || hour <= own.hours.end() - kHoursInDay))
      claimed_mb_ = own.tallies.at(hour).claimed_mb;
  }
}

// NaN where the node has no sample, or the hour has no tally, as in a profile of format 1.
float SupplyHistory::unexplained_mb(std::int64_t hour) const {
  const Hour& own = own_->hours.at(hour);
  const HourTally& tally = own_->tallies.at(hour);
  if (!own.has(kMemory) || (tally.claimed_mb == 0 && tally.claimed_cpus > 0)) return NAN;
  const float in_use = (own.means[kMemory] * static_cast<float>(memory_.total)) - static_cast<float>(memory_.reserved);
  return std::max(in_use - tally.supplies[kMemorySupply], 0.0F);
}

Timeline<HourUse> SupplyHistory::use_of(const ResidentProfile& resident, Supply supply, bool was_in_its_samples) const {
  const Timeline<Hour>& hours = resident.profile.hours;
  Timeline<HourUse> use;
  for (std::int64_t hour = hours.first; hour < hours.end(); ++hour) {
    if (const HourUse load = resident_load(resident, supply, hour); load.slots > 0) use.edit(hour) = load;
  }
  if (supply != kMemorySupply) {
    for (HourUse& each : use.values) each.variance *= kBurstsUnseen;
    return use;
  }
  for (std::int64_t hour = std::max(own_->hours.first, resident.moved_in); hour < own_->hours.end(); ++hour) {
    const float unexplained = unexplained_mb(hour);
    const float unseen = own_->tallies.at(hour).unseen_mb;
    if (std::isnan(unexplained) || unseen <= 0 || (use.at(hour).slots == 0 && !was_in_its_samples)) continue;
    HourUse& held = use.edit(hour);
    held.mean += std::min(unexplained / unseen, 1.0F) * std::max(resident.memory_mb - held.mean, 0.0F);
    if (held.slots == 0) held.slots = std::popcount(own_->hours.at(hour).seen[kMemory]);
  }
  for (HourUse& held : use.values)
    held.variance = std::pow(kMemorySurprise * std::max(resident.memory_mb - held.mean, 0.0F), 2.0F);
  return use;
}

Timeline<HourUse> SupplyHistory::own_use(Supply supply) const {
  const float capacity = bandwidth_[supply] > 0 ? bandwidth_[supply] : stated_[supply];
  Timeline<HourUse> use;
  for (std::int64_t hour = own_->hours.first; hour < own_->hours.end(); ++hour) {
    const Hour& own = own_->hours.at(hour);
    const HourTally& tally = own_->tallies.at(hour);
    HourUse whole = supply_in(own, supply, 0);
    if (supply == kMemorySupply) {
      const float unexplained = unexplained_mb(hour);
      if (!std::isnan(unexplained)) use.edit(hour) = {std::max(unexplained - tally.unseen_mb, 0.0F), 0, whole.slots};
      continue;
    }
    whole.mean = std::max(whole.mean, own.means[kBusyChannels[supply]] * capacity);
    whole.slots = std::max(whole.slots, std::popcount(own.seen[kBusyChannels[supply]]));
    const float part = whole.mean > 0 ? std::max(1 - (tally.supplies[supply] / whole.mean), 0.0F) : 0;
    if (whole.slots > 0) use.edit(hour) = {part * whole.mean, part * part * whole.variance, whole.slots};
  }
  return use;
}

}  // namespace berth::demand
