#include "core/class_mix.h"

namespace berth {
namespace {

std::int32_t unit_of(std::size_t lane) { return lane % 2 == 0 ? 1 : kUpperCount; }

std::int32_t count_in(const std::vector<CountPairs>& pairs, std::size_t lane, std::size_t row) {
  return pairs[lane / 2][row] / unit_of(lane) % kUpperCount;
}

}  // namespace

std::size_t ClassMix::lane_for(ClassSlot slot) {
  auto found = std::ranges::find(lanes_, slot, &Lane::slot);
  if (found == lanes_.end()) found = std::ranges::find(lanes_, 0, &Lane::residents);
  const auto lane = static_cast<std::size_t>(found - lanes_.begin());
  if (lane == kMaxDense) return lane;
  if (lane == lanes_.size()) {
    lanes_.resize(lane + kLanesPerBlock);
    counts_.resize(lanes_.size() / 2);
    vcpus_.resize(lanes_.size() / 2);
  }
  lanes_[lane].slot = slot;
  return lane;
}

void ClassMix::set_row(std::size_t row, std::span<const Cohort> cohorts) {
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane) lanes_[lane].residents -= count_in(counts_, lane, row);
  for (std::size_t pair = 0; pair < counts_.size(); ++pair) counts_[pair][row] = vcpus_[pair][row] = 0;
  std::erase_if(listed_, [row](const Listed& entry) { return entry.row == row; });
  for (const auto& cohort : cohorts) {
    const std::int64_t vcpus = cohort.count * cohort.vcpus;  // Never below the count, so one check covers both.
    const std::size_t lane = lane_for(cohort.slot);
    if (lane < kMaxDense && count_in(vcpus_, lane, row) + vcpus < kUpperCount / 2) {
      lanes_[lane].residents += cohort.count;
      counts_[lane / 2][row] += static_cast<std::int32_t>(cohort.count) * unit_of(lane);
      vcpus_[lane / 2][row] += static_cast<std::int32_t>(vcpus) * unit_of(lane);
    } else {
      listed_.push_back(
          {static_cast<std::uint32_t>(row), cohort.slot, static_cast<float>(cohort.count), static_cast<float>(vcpus)});
    }
  }
}

void ClassMix::add_to(Column<float>& sums, std::span<const float> by_slot, Weight weight) const {
  const bool each = weight == Weight::kEach;
  const auto& pairs = each ? counts_ : vcpus_;
  for (std::size_t first = 0; first < lanes_.size(); first += kLanesPerBlock) {
    std::array<float, kLanesPerBlock> factors{};
    for (std::size_t at = 0; at < kLanesPerBlock; ++at) {
      if (const Lane& lane = lanes_[first + at]; lane.residents > 0) factors[at] = by_slot[lane.slot];
    }
    if (factors != decltype(factors){}) add_scaled(sums, pairs[first / 2], pairs[(first / 2) + 1], factors);
  }
  for (const auto& entry : listed_) sums[entry.row] += by_slot[entry.slot] * (each ? entry.count : entry.vcpus);
}

}  // namespace berth
