// One value for each row of a page, and the loops over them that every decision runs.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>

// Compiles a function for AVX-512, AVX2 and neither, and picks at run time. Sanitizers start too late for that choice.
#if defined(__x86_64__) && !defined(__clang__) && !defined(BERTH_SANITIZED)
#define BERTH_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define BERTH_VECTORISED
#endif

namespace berth {

inline constexpr std::size_t kPageRows = 256;

template <typename T>
using Column = std::array<T, kPageRows>;

// 1 or 0. As wide as a float, so that loops over both vectorise without shuffles.
using Mask = Column<std::int32_t>;

using RowSet = std::bitset<kPageRows>;

template <typename Visit>
void for_each_row(const RowSet& rows, Visit visit) {
  if (rows.none()) return;
  for (std::size_t row = 0; row < kPageRows; ++row) {
    if (rows[row]) visit(row);
  }
}

// sum += factor * term
void add_scaled(Column<float>& sum, const Column<float>& term, float factor);

// Two counts below 32,768 in each word: masks part them faster than narrow columns can be widened.
using CountPairs = Column<std::int32_t>;
inline constexpr std::int32_t kUpperCount = 1 << 16;
// Adds four columns of counts, each times its factor: the lower and upper of `a`, then those of `b`.
void add_scaled(Column<float>& sum, const CountPairs& a, const CountPairs& b, const std::array<float, 4>& factors);

int count_open(const Mask& open);
// Faster than `fill`, for which compilers pick a string instruction that is slow to start.
void clear(Column<float>& values);

// Closes the rows whose `miss` is above 0, and returns how many stay open.
int close_missed(Mask& open, const Column<float>& miss);

// How many open rows have a value below `bound`.
int count_below(const Mask& open, const Column<float>& values, float bound);

}  // namespace berth
