// Whether a model's errors on live reports are still those that its validation promised.
#pragma once

#include <algorithm>
#include <cmath>
#include <deque>

namespace berth {

class DriftWatch {
 public:
  static constexpr std::size_t kWindow = 30;
  static constexpr std::size_t kLeastReports = 10;

  // `span` is the width of the target's range. It keeps a near-perfect model from drifting on trifles.
  DriftWatch(float validation_error, float span) : tolerated_(std::max(2.5F * validation_error, 0.15F * span)) {}

  void observe(float predicted, float observed) {
    errors_.push_back(std::abs(predicted - observed));
    if (errors_.size() > kWindow) errors_.pop_front();
    ++count_;
    // By counts, so that a few wild reports decide nothing; and with a gap, so that it does not flap.
    const auto wrong =
        static_cast<std::size_t>(std::ranges::count_if(errors_, [this](float error) { return error > tolerated_; }));
    if (errors_.size() >= kLeastReports && 2 * wrong >= errors_.size()) drifted_ = true;
    if (5 * wrong <= errors_.size()) drifted_ = false;
  }

  [[nodiscard]] bool has_drifted() const { return drifted_; }
  [[nodiscard]] std::size_t count() const { return count_; }
  // Root mean square; NaN before the first report.
  [[nodiscard]] float error() const {
    double squares = 0;
    for (const double error : errors_) squares += error * error;
    return errors_.empty() ? NAN : static_cast<float>(std::sqrt(squares / static_cast<double>(errors_.size())));
  }

 private:
  float tolerated_;
  std::deque<float> errors_;
  std::size_t count_ = 0;
  bool drifted_ = false;
};

}  // namespace berth
