// Sends each placement and each batch the pessimistic or the optimistic way, as [scheduler] says, and trains Boost's
// models.
#pragma once

#include <algorithm>
#include <atomic>

#include "base/clock.h"
#include "base/metrics.h"
#include "base/ticker.h"
#include "models/boost/selector.h"
#include "service/boost/config.h"
#include "service/settings/sections.h"

namespace berth {

// How many rankings can run at once without taking the writer's core.
constexpr unsigned parallel_rankings(unsigned threads, unsigned cores) {
  return std::min(threads, std::max(cores, 2U) - 1);
}

// Safe on any thread.
class WayChooser {
 public:
  using Trainer = std::function<std::optional<WayModels>(const PerWay<WayHistory>&)>;
  // Each kind of request has a selector of its own.
  enum class Kind : std::uint8_t { kSingle, kBatch };
  class Passage;

  WayChooser(Metrics& metrics, Concurrency concurrency, Trainer trainer = train_way_models);

  // A fixed way comes into force, and Boost starts from the one that is.
  void reconfigure(Concurrency concurrency);
  // Records how long a single placement waited for the writer.
  void note_queue_time(Way way, double seconds) const { queue_time_[way].observe(seconds); }
  // Runs by itself now and then. If it fails, the models are dropped, and the way in force stays.
  void train(Kind kind);
  [[nodiscard]] Way way_in_force(Kind kind) const;
  void update_gauges();

 private:
  struct Lane {
    Metrics::Counter conflicts;
    std::atomic<std::size_t> under_way = 0;
    Selector selector;             // This and the rest are under the mutex.
    std::uint64_t trained_on = 0;  // Selector::recorded at the last training.
    double next_training = 0;
  };

  // Under Boost, the one that it starts from.
  static Way fixed_way(Concurrency concurrency, Kind kind);
  Lane& lane(Kind kind) { return lanes_.at(static_cast<std::size_t>(kind)); }
  void train_if_due(Kind kind);

  Metrics* metrics_;
  Trainer trainer_;
  PerWay<Metrics::Timer> queue_time_;
  PerWay<Metrics::Counter> batches_;
  Metrics::Counter trainings_;
  Metrics::Counter training_failures_;
  Stopwatch clock_;

  mutable std::mutex mutex_;
  std::array<Lane, 2> lanes_;
  double singles_since_batch_ = 0;
  Ticker training_;
};

// One request's way, and its place among those under way, which it gives up however it ends.
class WayChooser::Passage {
 public:
  Passage(WayChooser& chooser, const Sections& config, Kind kind, Selector::Job job);
  Passage(const Passage&) = delete;
  Passage& operator=(const Passage&) = delete;
  ~Passage() { leave(false); }

  [[nodiscard]] Way way() const { return way_; }
  // How many of its kind were under way when it came.
  [[nodiscard]] std::size_t rivals() const { return rivals_; }

  void note_search(double seconds) { timing_.blocking_seconds += seconds / parallel_searches_; }
  void note_queue_time(double seconds);
  // On the writer, as it leaves it.
  void note_writing(double seconds);
  void note_conflict();
  // Once the decision is durable. A request that never gets here teaches Boost nothing.
  void finish() { leave(true); }

 private:
  void leave(bool is_finished);

  WayChooser* chooser_;  // Null once it has left.
  Kind kind_;
  std::size_t rivals_;
  unsigned parallel_searches_;
  Way way_;
  std::optional<Selector::Ticket> ticket_;
  Selector::Timing timing_;
};

}  // namespace berth
