#include "models/iada/run_lengths.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace berth::iada {
namespace {

constexpr double kHazard = 0.002;    // The chance of a change at any one sample.
constexpr double kPriorSamples = 2;  // What the prior on the noise is worth.
constexpr std::size_t kMaxRuns = 8;  // Beyond this, the least likely run length is forgotten.
constexpr double kHopeless = 25;     // So is one whose log probability is this far behind.
constexpr double kFreedom = 5;       // Of Student's t. Its tails forgive a lone spike.

using Channels = std::array<double, kMaxChannels>;

// The belief that the present run began at `start`.
struct Run {
  std::size_t start = 0;
  double log_probability = 0;
  double count = 0;
  Channels mean{};
  Channels squares{};  // Summed squared deviations, with the prior's.
};

class RunLengths {
 public:
  explicit RunLengths(const Points& points) : width_(points.width) {
    const auto rows = static_cast<double>(points.rows());
    for (std::size_t row = 0; row < points.rows(); ++row) {
      for (std::size_t at = 0; at < width_; ++at) {
        const double value = points.row(row)[at];
        const double step = row == 0 ? 0 : value - points.row(row - 1)[at];
        spread_[at] += value * value / rows;
        noise_[at] += step * step / (2 * rows);
      }
    }
  }

  // Returns where the likeliest run now begins.
  std::size_t add(std::size_t row, std::span<const double> point) {
    Run& fresh = runs_.emplace_back(Run{row, log_hazard_});
    for (std::size_t at = 0; at < width_; ++at) fresh.squares[at] = kPriorSamples * noise_[at];
    for (Run& run : runs_) absorb(run, point);

    const Run& best = *std::ranges::max_element(runs_, {}, &Run::log_probability);
    const std::size_t start = best.start;
    const double lead = best.log_probability;
    for (Run& run : runs_) run.log_probability -= lead;
    // The newest has had no chance to prove itself.
    while (runs_.size() > 1) {
      const auto worst = std::ranges::min_element(runs_.begin(), runs_.end() - 1, {}, &Run::log_probability);
      if (runs_.size() <= kMaxRuns && worst->log_probability > -kHopeless) break;
      runs_.erase(worst);
    }
    return start;
  }

 private:
  // Weighs the run by how well it predicted the point, and then lets it learn from the point.
  void absorb(Run& run, std::span<const double> point) const {
    const bool is_fresh = run.count == 0;
    const double per_sample = 1 / (kPriorSamples + std::max(run.count - 1, 0.0));
    const double doubt = is_fresh ? 1 : 1 + (1 / run.count);
    const double gain = 1 / ++run.count;
    double variances = 1;
    double tails = 1;
    for (std::size_t at = 0; at < width_; ++at) {
      const double variance = doubt * (1 + (is_fresh ? spread_[at] : run.squares[at] * per_sample));
      const double error = point[at] - run.mean[at];
      variances *= variance;
      tails *= 1 + (error * error / (kFreedom * variance));
      run.mean[at] += gain * error;
      run.squares[at] += error * (point[at] - run.mean[at]);
    }
    run.log_probability -= (std::log(variances) + ((kFreedom + 1) * std::log(tails))) / 2;
  }

  std::size_t width_;
  double log_hazard_ = std::log(kHazard / (1 - kHazard));
  Channels spread_{};  // The priors: how far runs lie apart, and how far samples within one.
  Channels noise_{};
  std::vector<Run> runs_;
};

}  // namespace

std::vector<std::size_t> likeliest_runs(const Points& points) {
  if (points.rows() == 0) return {0};
  RunLengths lengths(points);
  std::vector<std::size_t> start_at(points.rows());
  for (std::size_t row = 0; row < points.rows(); ++row) start_at[row] = lengths.add(row, points.row(row));
  std::vector<std::size_t> starts;
  for (std::size_t end = points.rows(); end > 0; end = starts.back()) starts.push_back(start_at[end - 1]);
  std::ranges::reverse(starts);
  return starts;
}

}  // namespace berth::iada
