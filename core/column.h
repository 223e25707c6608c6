// One value for each row of a page, and the loops over them that every decision runs.
#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <cstdint>

// Compiles a function twice and picks the AVX2 copy at run time. Sanitizers start too late for that choice.
#if defined(__x86_64__) && !defined(__clang__) && !defined(BERTH_SANITIZED)
#define BERTH_VECTORISED __attribute__((target_clones("avx2", "default")))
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
void add_scaled(Column<float>& sum, const Column<std::uint16_t>& term, float factor);

// Closes the rows whose `miss` is above 0, and returns how many stay open.
int close_missed(Mask& open, const Column<float>& miss);

// How many open rows have a value below `bound`.
int count_below(const Mask& open, const Column<float>& values, float bound);

}  // namespace berth
