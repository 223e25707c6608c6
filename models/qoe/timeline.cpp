#include "models/qoe/timeline.h"

#include <algorithm>
#include <ctime>
#include <numeric>

#include "base/text.h"

namespace berth::qoe {
namespace {

// Sorting a misplaced row, or a shuffled file, crosses between rising stretches two or three times for each step back
// in time. Sorting runs that overlap crosses at nearly every row.
constexpr std::size_t kCrossingsOfARun = 5;

// Z, +02, +0200 or +02:00, in seconds.
std::optional<double> zone_offset(std::string zone) {
  if (zone.empty() || zone == "Z" || zone == "UTC") return 0;
  std::erase(zone, ':');
  if (zone.size() == 3) zone += "00";
  if (zone.size() != 5 || (zone[0] != '+' && zone[0] != '-')) return std::nullopt;
  if (zone.find_first_not_of("0123456789", 1) != std::string::npos) return std::nullopt;
  const int digits = std::stoi(zone.substr(1));
  const int minutes = (digits / 100 * 60) + (digits % 100);
  return static_cast<double>(minutes) * (zone[0] == '+' ? 60 : -60);
}

}  // namespace

std::optional<double> parse_iso_time(const std::string& text) {
  for (const char* format :
       {"%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M", "%Y-%m-%d"}) {
    std::tm parts{};
    const char* end = strptime(text.c_str(), format, &parts);
    if (end == nullptr) continue;
    const std::string_view rest = end;
    const std::string_view decimals = rest.substr(0, rest.find_first_not_of(".0123456789"));
    const auto fraction = parse_number("0" + std::string(decimals));
    const auto offset = zone_offset(upper(trim(rest.substr(decimals.size()))));
    if (!fraction || *fraction >= 1 || !offset) return std::nullopt;
    return static_cast<double>(timegm(&parts)) + *fraction - *offset;
  }
  return std::nullopt;
}

std::vector<std::vector<std::size_t>> find_runs(std::span<const double> times) {
  std::vector<std::vector<std::size_t>> stretches;
  std::vector<std::size_t> stretch_of;
  for (std::size_t row = 0; row < times.size(); ++row) {
    if (row == 0 || times[row] < times[row - 1]) stretches.emplace_back();
    stretches.back().push_back(row);
    stretch_of.push_back(stretches.size());
  }
  if (stretches.size() < 2) return stretches;
  std::vector<std::size_t> sorted(times.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  std::ranges::stable_sort(sorted, {}, [times](std::size_t row) { return times[row]; });
  std::size_t crossings = 0;
  for (std::size_t at = 1; at < sorted.size(); ++at) {
    crossings += stretch_of[sorted[at]] == stretch_of[sorted[at - 1]] ? 0 : 1;
  }
  if (crossings > kCrossingsOfARun * (stretches.size() - 1)) return stretches;
  return {sorted};
}

}  // namespace berth::qoe
