// Several metrics over time.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace berth {

// A value that was not measured is NaN, never zero.
struct Series {
  std::vector<std::string> metrics;  // In lower case.
  std::vector<double> times;         // One for each row.
  std::vector<float> values;         // Row by row.

  [[nodiscard]] std::size_t rows() const { return times.size(); }
  [[nodiscard]] float at(std::size_t row, std::size_t column) const { return values[(row * metrics.size()) + column]; }
  [[nodiscard]] std::span<const float> row(std::size_t row) const {
    return std::span(values).subspan(row * metrics.size(), metrics.size());
  }
  [[nodiscard]] std::optional<std::size_t> find(std::string_view metric) const {
    const auto found = std::ranges::find(metrics, metric);
    return found == metrics.end() ? std::nullopt : std::optional<std::size_t>(found - metrics.begin());
  }

  void append(double time, std::span<const float> row) {
    times.push_back(time);
    values.insert(values.end(), row.begin(), row.end());
  }

  // The last `most` rows before the row `end`.
  [[nodiscard]] Series rows_before(std::size_t end, std::size_t most) const {
    const std::size_t first = end - std::min(end, most);
    return {metrics,
            {times.data() + first, times.data() + end},
            {values.data() + (first * metrics.size()), values.data() + (end * metrics.size())}};
  }

  // These metrics in this order. One that the series lacks is missing in every row.
  template <typename Names>
  [[nodiscard]] Series select(const Names& names) const {
    Series chosen{{names.begin(), names.end()}, times, std::vector<float>(rows() * names.size(), NAN)};
    for (std::size_t column = 0; column < names.size(); ++column) {
      const auto source = find(chosen.metrics[column]);
      for (std::size_t row = 0; source && row < rows(); ++row)
        chosen.values[(row * names.size()) + column] = at(row, *source);
    }
    return chosen;
  }
};

}  // namespace berth
