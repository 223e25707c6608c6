#include "sim/ts_dtw/priors.h"

namespace berth::sim::ts_dtw {
namespace {

constexpr std::size_t kMostRecordedJobs = 40;

// The share of the CPU that the wave leaves from `start_s` on, until a job that needs `work_s` of it is done.
double share_left(const Wave& wave, double start_s, double work_s) {
  constexpr double kCoarseStepSeconds = 20;
  double done_s = 0;
  double taken_s = 0;
  while (done_s < work_s) {
    done_s += kCoarseStepSeconds * (1 - wave.at(start_s + taken_s));
    taken_s += kCoarseStepSeconds;
  }
  return done_s / taken_s;
}

HistoryRecord random_record(Wave wave, std::mt19937_64& random) {
  wave.phase = std::uniform_real_distribution<double>()(random);
  ServerModel server{wave};
  for (std::size_t left = 1 + (random() % kMostRecordedJobs); left > 0; --left)
    server.jobs.push_back({random() % kPrograms.size(), left % kVmsPerServer});
  for (std::size_t step = 0; step < kWindowSamples; ++step) server.sample(step * kStepSeconds, kWindowSamples, random);

  HistoryRecord record{.counters = sketch_of(server.counters)};
  const auto slowdowns = server.slowdowns();
  for (std::size_t at = 0; at < slowdowns.size(); ++at) {
    const Program& program = kPrograms[server.jobs[at].program];
    const double share = share_left(wave, kWindowSamples * kStepSeconds, slowdowns[at] * program.alone_s);
    record.applications.push_back(
        {Symbol(program.name), std::to_string(server.jobs[at].vm), static_cast<float>(slowdowns[at] / share)});
  }
  return record;
}

}  // namespace

Priors::Priors(std::size_t records, Wave wave, std::mt19937_64& random) {
  std::vector<HistoryRecord> all(records);
  std::vector<const HistoryRecord*> pointers;
  std::vector<const Sketch*> sketches;
  for (auto& record : all) {
    record = random_record(wave, random);
    pointers.push_back(&record);
    sketches.push_back(&record.counters);
  }
  history_ = std::make_shared<const History>(pointers);
  scale_ = CounterScale(sketches);

  std::vector<std::vector<double>> means(records);
  std::map<Symbol, std::vector<Example>> examples;
  for (std::size_t at = 0; at < records; ++at) {
    means[at] = means_of(all[at].counters);
    for (const auto& [name, sensitivity] : sensitivities(all[at])) examples[name].push_back({means[at], sensitivity});
  }
  for (std::size_t program = 0; program < kPrograms.size(); ++program) {
    const auto& own = examples[Symbol(kPrograms[program].name)];
    if (!own.empty()) fits_[program] = fit_ridge(own, std::array{1e-3}).front();
  }
}

std::vector<double> Priors::means_of(const Sketch& sketch) const {
  std::vector<double> means;
  for (const auto& curve : scale_.apply(sketch)) means.push_back(curve ? mean_of(*curve) : 0);
  return means;
}

double Priors::fitted_sensitivity(std::size_t program, const Sketch& recent) const {
  return fits_[program].at(means_of(recent));
}

}  // namespace berth::sim::ts_dtw
