// Puts a file's rows in the order of time.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace berth::qoe {

// Seconds since 1970, for 2024-05-31, 2024-05-31 12:00 or 2024-05-31T12:00:00.5+02:00. UTC unless it says otherwise.
std::optional<double> parse_iso_time(const std::string& text);

// The rows of each run, by time. Rows that are merely out of order make one run; long stretches that cover the same
// time again are runs of their own.
std::vector<std::vector<std::size_t>> find_runs(std::span<const double> times);

}  // namespace berth::qoe
