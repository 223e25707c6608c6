// Follows each workload's samples: keeps its measured levels true, and asks for a plan when it changes.
#pragma once

#include <map>

#include "base/ticker.h"
#include "models/iada/profile.h"
#include "service/jobs/job.h"
#include "service/ledger/stored_models.h"
#include "service/plans/rebalancer.h"

namespace berth {

struct WorkloadProfile {
  std::vector<double> times;  // Of the samples, by which the intervals count.
  std::vector<iada::Interval> intervals;
  iada::Measured measured;  // From the latest samples alone.
  iada::Measured levels;    // The same, completed from the ledger.
  bool has_model = false;
};

class IadaProfiler {
 public:
  explicit IadaProfiler(const JobContext& context);

  // From all the samples that are kept, however old. Safe on any thread.
  WorkloadProfile profile(const Fleet& fleet, const Consumer& consumer);

 private:
  struct Findings {
    std::vector<std::pair<Uuid, std::optional<Levels>>> relabelled;
    std::vector<std::pair<Uuid, double>> changed;
    std::string cause;
  };

  void tick();
  void examine(const Fleet& fleet, const Consumer& consumer, const TelemetryConfig& config, Findings& findings);
  void act(const Findings& findings);

  JobContext context_;
  Rebalancer* rebalancer_ = &context_.jobs->get<Rebalancer>();
  StoredModels<iada::Classifier> models_;
  Metrics::Counter change_points_;
  Metrics::Counter relabellings_;

  // The ticker's own.
  std::uint64_t revision_ = 0;
  std::chrono::steady_clock::time_point rests_until_;
  std::shared_ptr<const iada::Classifier> classifier_;
  bool relabels_ = true;
  std::map<Uuid, double> reported_until_;  // A change point up to this time has been acted on.
  Ticker ticker_;
};

}  // namespace berth
