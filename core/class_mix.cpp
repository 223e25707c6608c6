#include "core/class_mix.h"

namespace berth {
namespace {

constexpr std::uint32_t kMostInLane = 0xFF;

std::size_t shift_of(std::size_t lane) { return 8 * (lane % kCountsPerWord); }

std::int64_t count_in(const std::vector<PackedCounts>& words, std::size_t lane, std::size_t row) {
  return (words[lane / kCountsPerWord][row] >> shift_of(lane)) & kMostInLane;
}

}  // namespace

std::size_t ClassMix::lane_for(ClassSlot slot) {
  auto found = std::ranges::find(lanes_, slot, &Lane::slot);
  if (found == lanes_.end()) found = std::ranges::find(lanes_, 0, &Lane::residents);
  const auto lane = static_cast<std::size_t>(found - lanes_.begin());
  const bool may_add = lane < kFreeLanes || (lane < kMaxDense && listed_.size() > lane * kListedPerLane);
  if (lane == lanes_.size() && !may_add) return kMaxDense;
  if (lane == lanes_.size()) {
    lanes_.resize(lane + kCountsPerWord);
    counts_.resize(lanes_.size() / kCountsPerWord);
    vcpus_.resize(lanes_.size() / kCountsPerWord);
  }
  lanes_[lane].slot = slot;
  return lane;
}

void ClassMix::set_row(std::size_t row, std::span<const Cohort> cohorts) {
  for (std::size_t lane = 0; lane < lanes_.size(); ++lane) lanes_[lane].residents -= count_in(counts_, lane, row);
  for (std::size_t word = 0; word < counts_.size(); ++word) counts_[word][row] = vcpus_[word][row] = 0;
  std::erase_if(listed_, [row](const Listed& entry) { return entry.row == row; });
  for (const auto& cohort : cohorts) {
    const std::int64_t vcpus = cohort.count * cohort.vcpus;  // Never below the count, so one check covers both.
    const std::size_t lane = lane_for(cohort.slot);
    if (lane < kMaxDense && count_in(vcpus_, lane, row) + vcpus <= kMostInLane) {
      lanes_[lane].residents += cohort.count;
      counts_[lane / kCountsPerWord][row] += static_cast<std::uint32_t>(cohort.count) << shift_of(lane);
      vcpus_[lane / kCountsPerWord][row] += static_cast<std::uint32_t>(vcpus) << shift_of(lane);
    } else {
      listed_.push_back(
          {static_cast<std::uint32_t>(row), cohort.slot, static_cast<float>(cohort.count), static_cast<float>(vcpus)});
    }
  }
}

void ClassMix::add_to(Column<float>& sums, std::span<const float> by_slot, Weight weight, BlockSet blocks) const {
  const bool each = weight == Weight::kEach;
  std::array<float, kMaxDense> factors;  // NOLINT(cppcoreguidelines-pro-type-member-init): few are needed.
  for (std::size_t at = 0; at < lanes_.size(); ++at)
    factors[at] = lanes_[at].residents > 0 ? by_slot[lanes_[at].slot] : 0;
  add_scaled(sums, each ? counts_ : vcpus_, factors, blocks);
  for (const auto& entry : listed_) {
    if (blocks[entry.row / kBlockRows]) sums[entry.row] += by_slot[entry.slot] * (each ? entry.count : entry.vcpus);
  }
}

}  // namespace berth
