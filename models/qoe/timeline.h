// Puts a file's rows in the order of time.
#pragma once

#include <span>
#include <vector>

namespace berth::qoe {

// The rows of each run, by time. Rows that are merely out of order make one run; long stretches that cover the same
// time again are runs of their own.
std::vector<std::vector<std::size_t>> find_runs(std::span<const double> times);

}  // namespace berth::qoe
