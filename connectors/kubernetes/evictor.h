// Carries out the rescheduler's moves of pods. A pod cannot move: it is evicted, and its replacement is steered.
#pragma once

#include "connectors/kubernetes/mirror.h"
#include "service/jobs/job.h"
#include "service/kubernetes/config.h"
#include "service/plans/progress.h"
#include "service/plans/rebalancer.h"

namespace berth::kubernetes {

// It works on a thread of its own. The service and the mirror must outlive it.
class Evictor {
 public:
  Evictor(const JobContext& context, const Mirror& mirror, ApiServer server, std::function<bool()> may_evict);

 private:
  struct Attempt {
    std::string plan;  // The id of the newest that asks for it.
    double due = 0;
    double pause_seconds = 0;  // After the last refusal.
  };
  struct Departure {
    Uuid pod;
    Timestamp until = 0;
  };

  void tick();
  void take_up_plans(const Fleet& fleet, const KubernetesConfig& config);
  // Each returns whether the move is over, one way or another.
  bool try_move(const Sections& config, const Sufferer& sufferer, Attempt& attempt);
  bool evict(const Sections& config, const Pod& pod, const std::string& target, Attempt& attempt);
  [[nodiscard]] bool must_wait(const Fleet& fleet, const RebalancerConfig& config, const Pod& pod) const;
  void report(const Uuid& pod, const Attempt& attempt, MoveState state, const std::string& detail);
  void count(const char* result);

  JobContext context_;
  const Mirror* mirror_;
  ApiServer server_;
  std::function<bool()> may_evict_;

  // The ticker's own.
  std::set<std::string> read_plans_;
  std::map<Uuid, Attempt> attempts_;
  std::map<std::string, Departure> departures_;  // The latest from each node.
  Ticker ticker_;
};

}  // namespace berth::kubernetes
