#include "agent/calibration/campaign.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include "agent/calibration/pair_choice.h"
#include "agent/calibration/trial.h"
#include "base/error.h"

namespace berth::calibration {
namespace {

class Campaign {
 public:
  Campaign(const Spec& spec, std::size_t pairs, const Progress& progress)
      : spec_(spec), classes_(spec.jobs.size()), pairs_(pairs), progress_(progress) {
    samples_.alone_seconds.resize(classes_);
    samples_.slowdown.resize(classes_ * classes_);
  }

  Samples run() && {
    // Finds a broken command at once, and fills the caches that would make the first run slow.
    for (const Job& job : spec_.jobs) {
      progress_(fmt::format("trying {}", job.name));
      time_job(processes_, spec_.method, job, nullptr);
    }
    std::vector<Pair> chosen = all_pairs(classes_);
    if (pairs_ < chosen.size()) chosen = covering_pairs(classes_);
    measure_once(chosen);
    // The first round chooses, so that the others can interleave all the chosen pairs.
    while (chosen.size() < pairs_) {
      std::vector<float> known;
      for (const auto& cell : samples_.slowdown) known.push_back(static_cast<float>(median_of(cell)));
      chosen.push_back(most_informative_pair(classes_, known));
      measure_once({chosen.back()});
    }
    while (++round_ <= spec_.method.repeats) {
      pairs_done_ = 0;
      measure_once(chosen);
    }
    return std::move(samples_);
  }

 private:
  void measure_once(const std::vector<Pair>& pairs) {
    std::map<std::size_t, std::vector<std::size_t>> neighbours_of;
    for (const auto& [a, b] : pairs) {
      neighbours_of[a].push_back(b);
      if (a != b) neighbours_of[b].push_back(a);
    }
    std::vector<std::pair<std::size_t, std::vector<std::size_t>>> rows(neighbours_of.begin(), neighbours_of.end());
    std::ranges::shuffle(rows, random_);
    for (auto& [job, neighbours] : rows) {
      std::ranges::shuffle(neighbours, random_);
      measure_row(job, neighbours);
    }
  }

  // Runs alone before and after, and takes each baseline from the line between the two, so that steady drift cancels.
  void measure_row(std::size_t job, const std::vector<std::size_t>& neighbours) {
    const double before = time_alone(job);
    std::vector<double> seconds;
    for (const std::size_t neighbour : neighbours) {
      seconds.push_back(time_job(processes_, spec_.method, spec_.jobs[job], &spec_.jobs[neighbour]));
      if (job == neighbour || cell(neighbour, job).size() == static_cast<std::size_t>(round_)) ++pairs_done_;
      report(job, "beside " + spec_.jobs[neighbour].name, seconds.back());
    }
    const double after = time_alone(job);
    for (std::size_t at = 0; at < seconds.size(); ++at) {
      const double along = static_cast<double>(at + 1) / static_cast<double>(seconds.size() + 1);
      cell(job, neighbours[at]).push_back(seconds[at] / std::lerp(before, after, along));
    }
  }

  double time_alone(std::size_t job) {
    const double seconds = time_job(processes_, spec_.method, spec_.jobs[job], nullptr);
    samples_.alone_seconds[job].push_back(seconds);
    report(job, "alone", seconds);
    return seconds;
  }

  std::vector<double>& cell(std::size_t job, std::size_t neighbour) {
    return samples_.slowdown[(job * classes_) + neighbour];
  }

  void report(std::size_t job, const std::string& company, double seconds) const {
    progress_(fmt::format("round {}/{}, {}/{} pairs: {} {}, {:.3f} s", round_, spec_.method.repeats, pairs_done_,
                          pairs_, spec_.jobs[job].name, company, seconds));
  }

  const Spec& spec_;
  std::size_t classes_;
  std::size_t pairs_;
  const Progress& progress_;
  Processes processes_;
  Samples samples_;
  std::mt19937 random_;  // The default seed: the order need only be unrelated to the jobs.
  int round_ = 1;
  std::size_t pairs_done_ = 0;
};

}  // namespace

double median_of(std::vector<double> values) {
  if (values.empty()) return NAN;
  std::ranges::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

Samples measure(const Spec& spec, std::optional<std::size_t> budget, const Progress& progress) {
  const std::size_t classes = spec.jobs.size();
  const std::size_t all = all_pairs(classes).size();
  const std::size_t pairs = std::min(budget.value_or(all), all);
  if (const std::size_t least = covering_pairs(classes).size(); pairs < least) {
    invalid("a budget of {} cannot cover {} classes; it must be at least {}", pairs, classes, least);
  }
  return Campaign(spec, pairs, progress).run();
}

}  // namespace berth::calibration
