// Makes plans unasked, on a timer or a trigger, and hands them over. It never moves anything itself.
#pragma once

#include <map>
#include <optional>

#include "base/ticker.h"
#include "service/config/config.h"
#include "service/ledger/replicas.h"
#include "service/ledger/writer.h"
#include "service/planner/rescue.h"
#include "service/plans/plan_store.h"

namespace berth {

// Delivers a plan once, or throws.
using PlanSender = std::function<void(const WebhookConfig& webhook, const StoredPlan& plan)>;

// The stop switch is in the ledger, so that it holds through a restart.
bool is_rebalancer_stopped(const Fleet& fleet);
void set_rebalancer_stopped(Transaction& transaction, bool stopped);

// Safe on any thread. What it refers to must outlive it. Among replicas, only the leader's plans.
class Rebalancer {
 public:
  struct Run {
    std::int64_t number = 0;  // Since the start; 0 before the first.
    Timestamp time = 0;
    std::string reason;
    std::optional<Uuid> plan;  // Unless it had no moves, or repeated the last advice.
  };

  Rebalancer(Writer& writer, Replicas& replicas, Metrics& metrics,
             std::function<std::shared_ptr<const Config>()> config, PlanSender send_plan);

  // Asks for a plan soon. Triggers that come close together share one.
  void trigger(std::string cause);
  // The workloads that now need a rescue. Plans for them come before any other.
  void set_sufferers(std::vector<Sufferer> sufferers);
  [[nodiscard]] Run last_run() const;

 private:
  struct Delivery {
    StoredPlan plan;
    std::int64_t attempts = 0;
    double due = 0;
  };

  void tick();
  bool awaits_calm();
  std::optional<std::string> take_cause(const RebalancerConfig& config, double now);
  PlanRequest own_request(const Config& config);
  void rescue(const Config& config);
  void plan(const Config& config, const std::string& cause);
  bool propose(const Config& config, const StoredPlan& stored);
  void deliver(const Config& config);

  Writer* writer_;
  Replicas* replicas_;
  Metrics* metrics_;
  std::function<std::shared_ptr<const Config>()> config_;
  PlanSender send_plan_;

  mutable std::mutex mutex_;
  Run last_run_;
  std::optional<std::string> cause_;
  std::vector<Sufferer> sufferers_;

  // The ticker's own.
  double started_at_;
  double planned_at_ = -INFINITY;
  std::int64_t workloads_seen_ = 0;
  int calm_ticks_ = 0;
  int ticks_waited_ = 0;
  double next_rescue_at_ = 0;
  std::array<std::vector<std::pair<Uuid, std::string>>, 2> last_advice_;  // Of other plans, and of rescues.
  std::optional<Delivery> delivery_;
  std::map<Uuid, Timestamp> handed_over_;  // Their moves may not have begun yet.
  Ticker ticker_;
};

}  // namespace berth
