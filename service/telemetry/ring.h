// One node's or workload's latest samples, in order of time.
#pragma once

#include "models/ml/series.h"
#include "service/telemetry/sample.h"

namespace berth {

class SampleRing {
 public:
  // A sample at a time that is there already updates that row. Metrics beyond kMaxMetrics are left out.
  // Returns whether anything changed.
  bool add(const Sample& sample, std::size_t most_rows);
  void drop_after(double time);
  // Keeps the newest rows, and gives the others' memory back.
  void shrink(std::size_t rows);

  // The last `most` rows from `since` on.
  [[nodiscard]] Series series(double since, std::size_t most) const;
  [[nodiscard]] std::size_t rows() const { return times_.size() - first_; }
  [[nodiscard]] double newest() const { return times_.empty() ? 0 : times_.back(); }
  [[nodiscard]] std::size_t bytes() const;
  // What `bytes` would be after `shrink(rows)`.
  [[nodiscard]] std::size_t bytes_at(std::size_t rows) const;

 private:
  void widen(const Sample& sample);
  void drop_forgotten();

  std::vector<Symbol> metrics_;
  std::vector<double> times_;
  std::vector<float> values_;
  std::size_t first_ = 0;  // Rows before it are forgotten, and are erased many at a time.
};

}  // namespace berth
