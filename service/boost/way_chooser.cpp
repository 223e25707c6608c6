#include "service/boost/way_chooser.h"

namespace berth {
namespace {

constexpr std::chrono::milliseconds kTrainingCheck{500};
constexpr std::uint64_t kNewRecordsToTrain = 50;
// Training rests this many times as long as it ran, so that it takes at most a hundredth of a core.
constexpr double kTrainingRest = 100;

Metrics::Labels way_label(Way way) { return {{"way", std::string(way_name(way))}}; }

}  // namespace

WayChooser::WayChooser(Metrics& metrics, Concurrency concurrency, Trainer trainer)
    : metrics_(&metrics),
      trainer_(std::move(trainer)),
      conflicts_(metrics.counter("scheduler_conflicts_total", "Optimistic choices that no longer held on the writer.")),
      trainings_(metrics.counter("boost_trainings_total", "Trainings of Boost's models.", {{"result", "ok"}})),
      training_failures_(
          metrics.counter("boost_trainings_total", "Trainings of Boost's models.", {{"result", "failed"}})),
      training_("Boost", kTrainingCheck, [this] { train_if_due(); }, Ticker::Start::kLater) {
  for (const Way way : kWays) {
    queue_time_[way] = metrics.timer("scheduler_queue_seconds", "A placement's wait for the writer.", way_label(way));
  }
  reconfigure(concurrency);
}

void WayChooser::reconfigure(Concurrency concurrency) {
  if (concurrency == Concurrency::kBoost) {
    training_.start();
    return;
  }
  const std::scoped_lock lock(mutex_);
  selector_.put_in_force(concurrency == Concurrency::kOptimistic ? Way::kOptimistic : Way::kPessimistic);
}

void WayChooser::train_if_due() {
  {
    const std::scoped_lock lock(mutex_);
    if (selector_.recorded() < trained_on_ + kNewRecordsToTrain || clock_.seconds() < next_training_) return;
  }
  train();
}

void WayChooser::train() {
  std::unique_lock lock(mutex_);
  const auto history = selector_.history();
  trained_on_ = selector_.recorded();
  lock.unlock();
  const Stopwatch watch;
  std::optional<WayModels> models;
  try {
    models = trainer_(history);
    if (models) trainings_.add();
  } catch (const std::exception& error) {
    training_failures_.add();
    log(LogLevel::kError, "Boost's models could not be trained, so the way in force stays: {}", error.what());
  }
  lock.lock();
  selector_.adopt(std::move(models));
  next_training_ = clock_.seconds() + (kTrainingRest * watch.seconds());
}

Way WayChooser::way_in_force() const {
  const std::scoped_lock lock(mutex_);
  return selector_.way_in_force();
}

void WayChooser::update_gauges() {
  std::unique_lock lock(mutex_);
  const Way in_force = selector_.way_in_force();
  PerWay<double> fit;
  for (const Way way : kWays) fit[way] = selector_.models() ? (*selector_.models())[way].r_squared : 0;
  lock.unlock();
  for (const Way way : kWays) {
    metrics_->gauge("scheduler_way", "1 for the way in force.", way_label(way)).set(way == in_force ? 1 : 0);
    metrics_->gauge("boost_r_squared", "The fit of a way's model on held-out requests; 0 without one.", way_label(way))
        .set(fit[way]);
  }
}

}  // namespace berth
