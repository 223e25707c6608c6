#include "core/column.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include <bit>

namespace berth {

BERTH_VECTORISED void add_scaled(Column<float>& __restrict sum, const Column<float>& term, float factor) {
  for (std::size_t row = 0; row < kPageRows; ++row) sum[row] += factor * term[row];
}

BERTH_VECTORISED void add_scaled(Column<float>& __restrict sum, std::span<const PackedCounts> counts,
                                 std::span<const float> factors, BlockSet blocks) {
  const auto real = [](std::uint32_t bits) { return static_cast<float>(static_cast<std::int32_t>(bits)); };
  for (std::size_t column = 0; column < counts.size(); ++column) {
    // The middle bytes are not shifted down. Their factors are instead, which is exact.
    const float first = factors[column * kCountsPerWord];
    const float second = factors[(column * kCountsPerWord) + 1] / 0x100;
    const float third = factors[(column * kCountsPerWord) + 2] / 0x10000;
    const float fourth = factors[(column * kCountsPerWord) + 3];
    if (first == 0 && second == 0 && third == 0 && fourth == 0) continue;
    for (auto left = blocks.to_ulong(); left != 0; left &= left - 1) {
      const std::size_t start = std::countr_zero(left) * kBlockRows;
      const std::uint32_t* words = &counts[column][start];
      float* sums = &sum[start];
#pragma GCC unroll 4
      for (std::size_t row = 0; row < kBlockRows; ++row) {
        const std::uint32_t word = words[row];
        sums[row] = sums[row] + first * real(word & 0xFFU) + second * real(word & 0xFF00U) +
                    third * real(word & 0xFF0000U) + fourth * real(word >> 24U);
      }
    }
  }
}

BERTH_VECTORISED void open_blocks(Mask& __restrict open, const Mask& rows, std::span<const float, kPageBlocks> floors,
                                  float bar) {
  for (std::size_t block = 0; block < kPageBlocks; ++block) {
    const auto is_open = static_cast<std::int32_t>(!(floors[block] >= bar));
    for (std::size_t at = 0; at < kBlockRows; ++at)
      open[(block * kBlockRows) + at] = rows[(block * kBlockRows) + at] & is_open;
  }
}

BERTH_VECTORISED BlockSet blocks_of(const Mask& open) {
  std::uint32_t blocks = 0;
  for (std::uint32_t row = 0; row < kPageRows; ++row)
    blocks |= static_cast<std::uint32_t>(open[row]) << (row / kBlockRows);
  return blocks;
}

BERTH_VECTORISED int count_open(const Mask& open) {
  int count = 0;
  for (const std::int32_t row : open) count += row;
  return count;
}

void clear(Column<float>& values) {
  // A size that the compiler cannot see leaves the choice of instructions to the C library.
  static volatile std::size_t size = sizeof(values);
  std::memset(values.data(), 0, size);
}

BERTH_VECTORISED int close_missed(Mask& open, const Column<float>& miss) {
  int left = 0;
  for (std::size_t row = 0; row < kPageRows; ++row) {
    open[row] &= static_cast<std::int32_t>(!(miss[row] > 0));
    left += open[row];
  }
  return left;
}

BERTH_VECTORISED std::size_t next_below(const Mask& open, const Column<float>& values, float bound, std::size_t first) {
  constexpr auto kNone = static_cast<std::int32_t>(kPageRows);
  const auto from = static_cast<std::int32_t>(first);
  std::int32_t found = kNone;
  for (std::int32_t row = 0; row < kNone; ++row) {
    const std::int32_t wanted =
        open[row] & static_cast<std::int32_t>(!(values[row] >= bound)) & static_cast<std::int32_t>(row >= from);
    found = std::min(found, row | ((wanted - 1) & kNone));
  }
  return static_cast<std::size_t>(found);
}

BERTH_VECTORISED std::int32_t least_of(const Mask& open, const Column<std::int32_t>& values) {
  constexpr std::int32_t kLargest = std::numeric_limits<std::int32_t>::max();
  std::int32_t least = kLargest;
  for (std::size_t row = 0; row < kPageRows; ++row) {
    least = std::min(least, (values[row] & -open[row]) | (kLargest & (open[row] - 1)));
  }
  return least;
}

// Floats that are not negative are in the order of their bits, and a minimum of whole numbers vectorises.
BERTH_VECTORISED float least_of(const Mask& open, const Column<float>& values) {
  constexpr auto kLargest = std::bit_cast<std::int32_t>(std::numeric_limits<float>::max());
  std::int32_t least = kLargest;
  for (std::size_t row = 0; row < kPageRows; ++row) {
    least = std::min(least, (std::bit_cast<std::int32_t>(values[row]) & -open[row]) | (kLargest & (open[row] - 1)));
  }
  return std::bit_cast<float>(least);
}

BERTH_VECTORISED std::size_t next_different(const Mask& open, const Column<std::uint32_t>& a,
                                            const Column<std::uint32_t>& b, std::size_t first) {
  for (std::size_t start = first / kBlockRows * kBlockRows; start < kPageRows; start += kBlockRows) {
    std::uint32_t differing = 0;
    for (std::uint32_t at = 0; at < kBlockRows; ++at)
      differing |=
          (static_cast<std::uint32_t>(open[start + at]) & static_cast<std::uint32_t>(a[start + at] != b[start + at]))
          << at;
    if (first > start) differing &= ~0U << (first - start);
    if (differing != 0) return start + std::countr_zero(differing);
  }
  return kPageRows;
}

}  // namespace berth
