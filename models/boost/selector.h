// Boost's selector: it watches jobs come and go, and picks the way whose model predicts the shorter time. The service
// and the simulator both choose through this.
#pragma once

#include <cmath>
#include <random>

#include "models/boost/way_models.h"

namespace berth {

// For one thread at a time. Times are seconds on any one clock.
class Selector {
 public:
  // Below this R², a model is not believed.
  static constexpr double kLeastFit = 0.3;

  struct Pace {
    double period_seconds = 0;  // 0 chooses for each job.
    double exploration = 0;     // The share of jobs that go the other way, where the two are predicted alike.
    bool hurries = false;       // Half of the jobs do, until there are models.
  };
  struct Job {
    double size = 0;
    double fill = NAN;    // Of the fleet.
    double others = NAN;  // Requests of another kind since the last job, which this one may hold up.
  };
  struct Ticket {
    Way way = Way::kPessimistic;
    std::uint64_t number = 0;
    double arrived = 0;
    bool is_sampled = false;
    JobFeatures features{};
  };
  struct Timing {
    double queue_seconds = 0;
    // For how long it kept other jobs back: all its time under the lock, and its share of the parallel schedulers'.
    double blocking_seconds = 0;
    int conflicts = 0;
    double others_delay_seconds = 0;  // What it cost requests of another kind.
  };

  explicit Selector(std::uint64_t seed = 1) : random_(seed) {}

  // Each ticket must be handed back, to `finish` or to `abandon`.
  Ticket arrive(double now, const Job& job, const Pace& pace);
  void finish(const Ticket& ticket, double now, const Timing& timing);
  void abandon() { --unfinished_; }

  [[nodiscard]] Way way_in_force() const { return in_force_; }
  void put_in_force(Way way) { in_force_ = way; }

  [[nodiscard]] const PerWay<WayHistory>& history() const { return history_; }
  // How many jobs have ever joined the history.
  [[nodiscard]] std::uint64_t recorded() const { return recorded_; }
  // Without models that fit, or means that clearly differ, the way in force stays.
  void adopt(std::optional<WayModels> models) { models_ = std::move(models); }
  [[nodiscard]] const std::optional<WayModels>& models() const { return models_; }

 private:
  struct Earlier {
    double arrived = 0;
    double gap = 0;
    double size = 0;
    std::optional<double> finished;
    Timing timing;
  };

  [[nodiscard]] JobFeatures features(double now, double gap, const Job& job) const;
  void choose(const JobFeatures& features);
  [[nodiscard]] double exploration(const Pace& pace) const;
  bool happens(double chance) { return std::bernoulli_distribution(chance)(random_); }

  std::mt19937_64 random_;
  Way in_force_ = Way::kPessimistic;
  float lead_ = 0;  // Of the way in force at the last choice, in the logarithm.
  double next_choice_ = 0;
  double period_seconds_ = 0;
  std::uint64_t arrivals_ = 0;
  std::uint64_t recorded_ = 0;
  std::size_t unfinished_ = 0;
  std::array<Earlier, kEarlierJobs> earlier_{};  // By number, in a ring.
  PerWay<WayHistory> history_;
  std::optional<WayModels> models_;
};

}  // namespace berth
