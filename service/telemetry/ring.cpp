#include "service/telemetry/ring.h"

namespace berth {
namespace {

constexpr std::size_t kRingOverhead = 256;  // With its entry in the store.

}  // namespace

void SampleRing::widen(const Sample& sample) {
  const std::size_t width = metrics_.size();
  for (const auto& [name, value] : sample.metrics) {
    if (metrics_.size() < kMaxMetrics && std::ranges::find(metrics_, name) == metrics_.end()) metrics_.push_back(name);
  }
  if (metrics_.size() == width) return;
  std::vector<float> wider(times_.size() * metrics_.size(), NAN);
  for (std::size_t row = 0; row < times_.size(); ++row)
    std::copy_n(values_.data() + (row * width), width, wider.data() + (row * metrics_.size()));
  values_ = std::move(wider);
}

void SampleRing::drop_forgotten() {
  times_.erase(times_.begin(), times_.begin() + static_cast<std::ptrdiff_t>(first_));
  values_.erase(values_.begin(), values_.begin() + static_cast<std::ptrdiff_t>(first_ * metrics_.size()));
  first_ = 0;
}

bool SampleRing::add(const Sample& sample, std::size_t most_rows) {
  if (rows() >= most_rows && sample.time < times_[first_]) return false;
  widen(sample);
  const std::size_t width = metrics_.size();
  if (times_.size() == times_.capacity()) {
    drop_forgotten();
    // Doubling would leave half of a full ring's memory idle.
    const std::size_t room = times_.size() + (times_.size() / 8) + 4;
    times_.reserve(room);
    values_.reserve(room * width);
  }
  const auto place = std::lower_bound(times_.begin() + static_cast<std::ptrdiff_t>(first_), times_.end(), sample.time);
  const auto start = (place - times_.begin()) * std::ssize(metrics_);
  if (place == times_.end() || *place != sample.time) {
    times_.insert(place, sample.time);
    values_.insert(values_.begin() + start, width, NAN);
  }
  bool changed = false;
  for (const auto& [name, value] : sample.metrics) {
    const auto column = std::ranges::find(metrics_, name);
    if (column != metrics_.end())
      changed |= std::exchange(values_[start + (column - metrics_.begin())], value) != value;
  }
  if (rows() > most_rows) first_ = times_.size() - most_rows;
  return changed;
}

void SampleRing::drop_after(double time) {
  while (rows() > 0 && times_.back() > time) times_.pop_back();
  values_.resize(times_.size() * metrics_.size());
}

void SampleRing::shrink(std::size_t rows) {
  first_ = times_.size() - std::min(rows, this->rows());
  drop_forgotten();
  times_.shrink_to_fit();
  values_.shrink_to_fit();
}

Series SampleRing::series(double since, std::size_t most) const {
  const auto start =
      std::lower_bound(times_.end() - static_cast<std::ptrdiff_t>(std::min(most, rows())), times_.end(), since);
  Series series{.times = {start, times_.end()},
                .values = {values_.begin() + ((start - times_.begin()) * std::ssize(metrics_)), values_.end()}};
  for (const auto& name : metrics_) series.metrics.emplace_back(name.text());
  return series;
}

std::size_t SampleRing::bytes() const {
  return kRingOverhead + (metrics_.size() * sizeof(Symbol)) + (times_.capacity() * sizeof(double)) +
         (values_.capacity() * sizeof(float));
}

std::size_t SampleRing::bytes_at(std::size_t rows) const {
  return kRingOverhead + (metrics_.size() * sizeof(Symbol)) +
         (std::min(rows, this->rows()) * (sizeof(double) + (metrics_.size() * sizeof(float))));
}

}  // namespace berth
