// Which classes run on each node of a page, laid out so that a sum over all residents takes a few vector operations.
#pragma once

#include <span>
#include <vector>

#include "core/column.h"
#include "core/node.h"

namespace berth {

class ClassMix {
 public:
  enum class Weight : std::uint8_t { kEach, kPerVcpu };

  void set_row(std::size_t row, std::span<const Cohort> cohorts);

  // Adds `by_slot[class]` to a row's sum once for each of its residents, or for each of their VCPUs. Rows outside
  // `blocks` are left alone.
  void add_to(Column<float>& sums, std::span<const float> by_slot, Weight weight, BlockSet blocks = kAllBlocks) const;

 private:
  // A column for each of a thousand classes would be mostly zeros, so classes beyond these are listed instead. On full
  // nodes the list would be the slower, and earns more columns.
  static constexpr std::size_t kFreeLanes = 32;
  static constexpr std::size_t kListedPerLane = 4;
  static constexpr std::size_t kMaxDense = 512;

  struct Lane {
    ClassSlot slot = 0;
    std::int64_t residents = 0;  // In the page. At 0 the lane is free for another class.
  };
  struct Listed {
    std::uint32_t row = 0;
    ClassSlot slot = 0;
    float count = 0;
    float vcpus = 0;
  };

  // kMaxDense if there is none to spare.
  std::size_t lane_for(ClassSlot slot);

  std::vector<Lane> lanes_;
  // Each holds four lanes. What would overflow one is listed.
  std::vector<PackedCounts> counts_;
  std::vector<PackedCounts> vcpus_;
  std::vector<Listed> listed_;
};

}  // namespace berth
