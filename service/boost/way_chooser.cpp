#include "service/boost/way_chooser.h"

#include "base/log.h"

namespace berth {
namespace {

constexpr std::chrono::milliseconds kTrainingCheck{500};
constexpr std::uint64_t kNewRecordsToTrain = 50;
// Training rests this many times as long as it ran, so that each kind takes at most a hundredth of a core.
constexpr double kTrainingRest = 100;

Metrics::Labels way_label(Way way) { return {{"way", std::string(way_name(way))}}; }

}  // namespace

WayChooser::WayChooser(Metrics& metrics, Concurrency concurrency, Trainer trainer)
    : metrics_(&metrics),
      trainer_(std::move(trainer)),
      trainings_(metrics.counter("boost_trainings_total", "Trainings of Boost's models.", {{"result", "ok"}})),
      training_failures_(
          metrics.counter("boost_trainings_total", "Trainings of Boost's models.", {{"result", "failed"}})),
      training_(
          "Boost", kTrainingCheck,
          [this] {
            train_if_due(Kind::kSingle);
            train_if_due(Kind::kBatch);
          },
          Ticker::Start::kLater) {
  lane(Kind::kSingle).conflicts =
      metrics.counter("scheduler_conflicts_total", "Optimistic choices that no longer held on the writer.");
  lane(Kind::kBatch).conflicts =
      metrics.counter("batch_conflicts_total", "Searches of a batch that were overtaken, and began again.");
  for (const Way way : kWays) {
    queue_time_[way] = metrics.timer("scheduler_queue_seconds", "A placement's wait for the writer.", way_label(way));
    batches_[way] = metrics.counter("batches_total", "Batches, by the way that they were sent.", way_label(way));
  }
  reconfigure(Concurrency::kBySize);
  reconfigure(concurrency);
}

Way WayChooser::fixed_way(Concurrency concurrency, Kind kind) {
  const bool is_optimistic =
      kind == Kind::kBatch ? concurrency != Concurrency::kPessimistic : concurrency == Concurrency::kOptimistic;
  return is_optimistic ? Way::kOptimistic : Way::kPessimistic;
}

void WayChooser::reconfigure(Concurrency concurrency) {
  if (concurrency == Concurrency::kBoost) {
    training_.start();
    return;
  }
  const std::scoped_lock lock(mutex_);
  for (const Kind kind : {Kind::kSingle, Kind::kBatch}) lane(kind).selector.put_in_force(fixed_way(concurrency, kind));
}

void WayChooser::train_if_due(Kind kind) {
  {
    const std::scoped_lock lock(mutex_);
    const Lane& learner = lane(kind);
    if (learner.selector.recorded() < learner.trained_on + kNewRecordsToTrain ||
        clock_.seconds() < learner.next_training)
      return;
  }
  train(kind);
}

void WayChooser::train(Kind kind) {
  Lane& learner = lane(kind);
  std::unique_lock lock(mutex_);
  const auto history = learner.selector.history();
  learner.trained_on = learner.selector.recorded();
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
  learner.selector.adopt(std::move(models));
  learner.next_training = clock_.seconds() + (kTrainingRest * watch.seconds());
}

Way WayChooser::way_in_force(Kind kind) const {
  const std::scoped_lock lock(mutex_);
  return lanes_.at(static_cast<std::size_t>(kind)).selector.way_in_force();
}

void WayChooser::update_gauges() {
  const auto fit = [this](Kind kind, Way way) {
    const std::scoped_lock lock(mutex_);
    const auto& models = lane(kind).selector.models();
    return models ? (*models)[way].r_squared : 0;
  };
  for (const Way way : kWays) {
    metrics_->gauge("scheduler_way", "1 for the way in force for single placements.", way_label(way))
        .set(way == way_in_force(Kind::kSingle) ? 1 : 0);
    metrics_->gauge("boost_r_squared", "The fit of a way's model on held-out requests; 0 without one.", way_label(way))
        .set(fit(Kind::kSingle, way));
    metrics_
        ->gauge("boost_batch_r_squared", "The fit of a way's model on held-out batches; 0 without one.", way_label(way))
        .set(fit(Kind::kBatch, way));
  }
}

}  // namespace berth
