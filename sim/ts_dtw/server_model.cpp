#include "sim/ts_dtw/server_model.h"

#include <numbers>

#include "core/metric_names.h"

namespace berth::sim::ts_dtw {
namespace {

constexpr double kFewestJobs = 14;   // In Table 7.
constexpr double kCrowdedJobs = 25;  // Five VMs as full as the one in Table 8.
// From Table 7: a VM's share of the server grows as this power of its jobs, and the server's total speed falls as
// this power of all jobs, within the range that the tables cover.
constexpr double kSharingPower = 0.35;

// Table 8: the row's run time in a VM with the column, and the share of its VM's other jobs that the column then had.
struct Mixture {
  double seconds = 0;
  double share = 1;
};
constexpr std::array<std::array<Mixture, 3>, 3> kMixtures{{{{{4800, 1}, {4698, 0.5}, {4746, 0.5}}},
                                                           {{{5046, 0.75}, {5802, 1}, {5832, 0.5}}},
                                                           {{{5205, 0.75}, {5989, 0.75}, {6298, 1}}}}};

// Misses in the cache, of branches and in the TLB, per cent, for each program alone.
constexpr std::array<std::array<double, 3>, 3> kMissRates{{{4, 1.5, 0.02}, {12, 1.0, 0.10}, {2, 2.5, 0.04}}};
constexpr double kCounterNoise = 0.03;

}  // namespace

double Wave::at(double time_s) const {
  return height * (1 + std::sin(2 * std::numbers::pi * ((time_s / period_s) + phase))) / 2;
}

std::vector<double> ServerModel::slowdowns() const {
  std::array<std::array<double, kPrograms.size()>, kVmsPerServer> mix{};
  std::array<double, kVmsPerServer> sizes{};
  for (const Job& job : jobs) {
    ++mix[job.vm][job.program];
    ++sizes[job.vm];
  }
  std::array<double, kVmsPerServer> weights{};
  double all_weights = 0;
  for (std::size_t vm = 0; vm < kVmsPerServer; ++vm) all_weights += weights[vm] = std::pow(sizes[vm], kSharingPower);
  const double thrashing =
      std::pow(std::clamp<double>(jobs.size(), kFewestJobs, kCrowdedJobs) / kCrowdedJobs, kSharingPower);

  std::vector<double> slowdowns;
  for (const Job& job : jobs) {
    const Program& program = kPrograms[job.program];
    double gain = 0;
    for (std::size_t other = 0; other < kPrograms.size(); ++other) {
      const Mixture& mixture = kMixtures[job.program][other];
      const double share = mix[job.vm][other] / std::max(sizes[job.vm] - 1, 1.0);
      gain += ((program.crowded_s / mixture.seconds) - 1) * share / mixture.share;
    }
    const double share_of_server = weights[job.vm] / all_weights / sizes[job.vm];
    const double crowded = program.crowded_s / program.alone_s;
    slowdowns.push_back(std::max(crowded * thrashing / (kCrowdedJobs * share_of_server) / (1 + gain), 1.0));
  }
  return slowdowns;
}

void ServerModel::sample(double time_s, std::size_t window, std::mt19937_64& random) {
  const auto count = static_cast<double>(jobs.size());
  const double background = wave.at(time_s);
  const double busy = background + ((1 - background) * count / (count + 2));
  std::array<double, 3> misses{};
  for (const Job& job : jobs) {
    // Table 5: misses rise with the number of neighbours.
    for (std::size_t kind = 0; kind < misses.size(); ++kind)
      misses[kind] += kMissRates[job.program][kind] / count * (1 + (count / kCrowdedJobs)) * (1 + background);
  }
  if (counters.metrics.empty()) counters.metrics.assign(kCounterMetrics.begin(), kCounterMetrics.end());
  if (counters.rows() == window) {
    counters.times.erase(counters.times.begin());
    counters.values.erase(counters.values.begin(), counters.values.begin() + kCounterMetrics.size());
  }
  counters.times.push_back(time_s);
  std::uniform_real_distribution<double> noise(1 - kCounterNoise, 1 + kCounterNoise);
  for (const double value : {100 * busy, misses[0], 1e11 * busy, misses[1], misses[2]})
    counters.values.push_back(static_cast<float>(value * noise(random)));
}

}  // namespace berth::sim::ts_dtw
