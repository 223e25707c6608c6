// One value for each row of a page, and the loops over them that every decision runs.
#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <span>

// Compiles a function for AVX-512, AVX2 and neither, and picks at run time. Sanitizers start too late for that choice.
#if defined(__x86_64__) && !defined(__clang__) && !defined(BERTH_SANITIZED)
#define BERTH_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define BERTH_VECTORISED
#endif

namespace berth {

inline constexpr std::size_t kPageRows = 256;

// Aligned, so that no vector load straddles two cache lines.
template <typename T>
struct alignas(64) Column : std::array<T, kPageRows> {};

// 1 or 0. As wide as a float, so that loops over both vectorise without shuffles.
using Mask = Column<std::int32_t>;

using RowSet = std::bitset<kPageRows>;

// A page is cut into blocks, so that a change to one node costs one block's work.
inline constexpr std::size_t kBlockRows = 16;
inline constexpr std::size_t kPageBlocks = kPageRows / kBlockRows;
template <typename T>
using PerBlock = std::array<T, kPageBlocks>;
using BlockSet = std::bitset<kPageBlocks>;
inline constexpr BlockSet kAllBlocks{~0ULL};

template <typename T>
T least_in_block(const Column<T>& values, std::size_t block) {
  return std::ranges::min(std::span(values).subspan(block * kBlockRows, kBlockRows));
}

// Opens those of `rows` whose block's floor is not at or above `bar`, and closes all others.
void open_blocks(Mask& open, const Mask& rows, std::span<const float, kPageBlocks> floors, float bar);
// The blocks that have an open row.
BlockSet blocks_of(const Mask& open);

template <typename Visit>
void for_each_row(const RowSet& rows, Visit visit) {
  if (rows.none()) return;
  for (std::size_t row = 0; row < kPageRows; ++row) {
    if (rows[row]) visit(row);
  }
}

template <typename T>
void prefetch(const T& value) {
  constexpr std::size_t kCacheLine = 64;
  const auto bytes = std::as_bytes(std::span(&value, 1));
  for (std::size_t at = 0; at < sizeof(T); at += kCacheLine) __builtin_prefetch(&bytes[at]);
}

// sum += factor * term
void add_scaled(Column<float>& sum, const Column<float>& term, float factor);

// Four counts of one byte in each word: masks part them faster than narrow columns can be widened.
inline constexpr std::size_t kCountsPerWord = 4;
using PackedCounts = Column<std::uint32_t>;
// In those blocks, adds each count times its factor: four for each column of words, from the lowest byte up.
void add_scaled(Column<float>& sum, std::span<const PackedCounts> counts, std::span<const float> factors,
                BlockSet blocks);

int count_open(const Mask& open);
// Faster than `fill`, for which compilers pick a string instruction that is slow to start.
void clear(Column<float>& values);

// Closes the rows whose `miss` is above 0, and returns how many stay open.
int close_missed(Mask& open, const Column<float>& miss);

// The first open row from `first` on whose value is not at or above `bound`; kPageRows if there is none.
std::size_t next_below(const Mask& open, const Column<float>& values, float bound, std::size_t first);

// The first open row from `first` on where the two differ; kPageRows if there is none.
std::size_t next_different(const Mask& open, const Column<std::uint32_t>& a, const Column<std::uint32_t>& b,
                           std::size_t first);

// The least value in the open rows; the largest number if there are none.
std::int32_t least_of(const Mask& open, const Column<std::int32_t>& values);
// The same for values that are not negative.
float least_of(const Mask& open, const Column<float>& values);

}  // namespace berth
