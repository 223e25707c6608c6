// Turns samples into stored profiles, and profiles into the forecasts that decisions use, on a thread of its own.
#pragma once

#include <set>

#include "base/ticker.h"
#include "service/demand/node_update.h"
#include "service/jobs/job.h"
#include "service/plans/rebalancer.h"

namespace berth {

// The slowdown model's error against one kind of evidence: NaN until there is some.
Metrics::Gauge slowdown_error_gauge(Metrics& metrics, const std::string& against);

// Safe on any thread. Each replica stores the samples that it was sent, and reads the others' from the ledger.
class DemandTracker {
 public:
  // Returns with the stored profiles in force.
  explicit DemandTracker(const JobContext& context);
  // Stores the samples that still wait.
  ~DemandTracker();

  // Takes all, or throws Error and takes none.
  void take(const Fleet& fleet, std::span<const Sample> samples);
  // While more is expected, the rebalancer waits. That lapses unless it is said again within two
  // minutes.
  void expect_more_history(bool expects);
  // Whether so many wait that a sender should wait with them.
  [[nodiscard]] bool is_behind() const;
  // Calls `done`, on the tracker's thread, once all that were taken so far are stored and in force.
  void when_settled(Writer::Done done);
  // A workload that is gone keeps its own for as long as it has an itinerary.
  [[nodiscard]] demand::Profile profile(const Fleet& fleet, const Subject& subject) const;

 private:
  struct TrackedNode {
    Cow<std::string> stored;  // Holding it keeps its address unique, so comparing addresses shows a change.
    NodeEvidence evidence;
    demand::Calibration calibration;
    std::int64_t hours_known = 0;
    double next_stale_at = INFINITY;
    std::vector<Timestamp> last_samples;
    double overload_reported_at = 0;
    demand::Backtest backtest;
    bool has_supplies = false;
  };

  void tick();
  void run_round(bool settles);
  bool choose_weighting();
  void mark_due(const Fleet& fleet, std::span<const Subject> subjects, bool saves);
  void mark_changed_elsewhere(const Fleet& fleet);
  std::vector<Uuid> update_due_nodes(double now);
  void publish(const std::vector<demand::NodeUpdate>& updates);
  void renew_typical(double now, bool settles);
  void report_overload(std::span<const Uuid> nodes, double now, bool settles);
  void publish_metrics();
  void count_the_silent();
  void sweep();

  JobContext context_;
  Rebalancer* rebalancer_ = &context_.jobs->get<Rebalancer>();
  Metrics::Gauge profiles_;
  Metrics::Gauge wait_error_;
  demand::UnsavedSamples unsaved_;
  std::mutex mutex_;
  std::vector<Writer::Done> waiters_;

  // The ticker's own.
  std::map<Uuid, TrackedNode> nodes_;
  std::map<Uuid, bool> due_;  // Nodes to update, and whether their profiles are to be written.
  Fleet::Documents seen_profiles_;
  std::set<Uuid> young_;
  std::set<Subject> absent_;  // From the ledger, at the last sweep.
  std::size_t weighting_ = 0;
  bool typical_is_of_grown_workloads_ = false;
  std::size_t forecasts_since_typical_ = 0;
  std::int64_t hour_ = 0;
  double rests_until_ = 0;  // These three are by the steady clock.
  double typical_rests_until_ = 0;
  double swept_at_ = 0;
  std::optional<Ticker> ticker_;
};

}  // namespace berth
