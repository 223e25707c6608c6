// Sends each placement the pessimistic or the optimistic way, as [scheduler] says, and trains Boost's models.
#pragma once

#include <algorithm>
#include <atomic>

#include "base/clock.h"
#include "base/metrics.h"
#include "base/ticker.h"
#include "models/boost/selector.h"
#include "service/boost/shortlist.h"
#include "service/config/config.h"

namespace berth {

// How many rankings can run at once without taking the writer's core.
constexpr unsigned parallel_rankings(unsigned threads, unsigned cores) {
  return std::min(threads, std::max(cores, 2U) - 1);
}

// Safe on any thread.
class WayChooser {
 public:
  using Trainer = std::function<std::optional<WayModels>(const PerWay<WayHistory>&)>;
  class Attempt;

  WayChooser(Metrics& metrics, Concurrency concurrency, Trainer trainer = train_way_models);

  // A fixed way comes into force, and Boost starts from the one that is.
  void reconfigure(Concurrency concurrency);
  // Records how long a placement waited for the writer.
  void note_queue_time(Way way, double seconds) const { queue_time_[way].observe(seconds); }
  // Runs by itself now and then. If it fails, the models are dropped, and the way in force stays.
  void train();
  [[nodiscard]] Way way_in_force() const;
  void update_gauges();

 private:
  void train_if_due();

  Metrics* metrics_;
  Trainer trainer_;
  PerWay<Metrics::Timer> queue_time_;
  Metrics::Counter conflicts_;
  Metrics::Counter trainings_;
  Metrics::Counter training_failures_;
  Stopwatch clock_;
  std::atomic<std::size_t> attempts_ = 0;  // Under way.

  mutable std::mutex mutex_;
  Selector selector_;
  std::uint64_t trained_on_ = 0;  // Selector::recorded at the last training.
  double next_training_ = 0;
  Ticker training_;
};

// One placement that may go the optimistic way. Its three steps follow each other, on any threads.
class WayChooser::Attempt {
 public:
  // Chooses the way and, if that is optimistic, ranks the snapshot here and now. `chain` must outlive it.
  Attempt(WayChooser& way_chooser, const Config& config, const Fleet& snapshot, const Chain& chain, Workload workload,
          std::size_t explained);
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;

  // On the writer. After a conflict it scans the tip, so it refuses only what `schedule` would.
  Decision decide(Transaction& transaction);
  // Once the decision is durable. An attempt that never gets here teaches Boost nothing.
  void finish();

 private:
  // Its place among those under way, which it gives up however it ends.
  struct Presence {
    explicit Presence(WayChooser& owner) : way_chooser(&owner), rivals(owner.attempts_++) {}
    Presence(const Presence&) = delete;
    Presence& operator=(const Presence&) = delete;
    ~Presence() { leave(nullptr); }
    void leave(const Selector::Timing* timing);

    WayChooser* way_chooser;  // Null once it has left.
    std::size_t rivals;
    std::optional<Selector::Ticket> ticket;
  };

  Presence presence_;
  const Chain* chain_;
  Workload workload_;
  std::size_t explained_;
  Way way_ = Way::kOptimistic;
  std::optional<Shortlist> shortlist_;
  Stopwatch queued_;
  Selector::Timing timing_;
};

}  // namespace berth
