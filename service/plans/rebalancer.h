// Makes plans unasked, on a timer or a trigger, and hands them over. It never moves anything itself.
#pragma once

#include <map>
#include <optional>

#include "service/jobs/job.h"
#include "service/planner/rescue.h"
#include "service/plans/plan_store.h"
#include "service/plans/rebalancer_config.h"

namespace berth {

inline constexpr std::string_view kAskedCause = "trigger";
inline constexpr std::string_view kOverloadCause = "overload of ";

// Delivers a plan once, or throws.
using PlanSender = void (*)(const WebhookConfig& webhook, const StoredPlan& plan);

// The stop switch is in the ledger, so that it holds through a restart.
bool is_rebalancer_stopped(const Fleet& fleet);
// Empty unless berth has thrown it by itself.
std::string why_rebalancer_stopped(const Fleet& fleet);
void set_rebalancer_stopped(Transaction& transaction, bool stopped, const std::string& why = {});

// Safe on any thread. Among replicas, only the leader's plans.
class Rebalancer {
 public:
  struct Run {
    std::int64_t number = 0;  // Since the start; 0 before the first.
    Timestamp time = 0;
    std::string reason;
    std::optional<Uuid> plan;  // Unless it had no moves, or repeated the last advice.
  };

  explicit Rebalancer(const JobContext& context);

  // Without a sender, plans are only advice.
  void send_by(PlanSender sender) { send_plan_ = sender; }

  // Asks for a plan soon. Triggers that come close together share one, which names the weightiest cause.
  void trigger(std::string cause);
  // Triggers and the timer wait for so long from now. Rescues do not.
  void put_off(double seconds);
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
  PlanRequest own_request(const Sections& config);
  void rescue(const Sections& config);
  void plan(const Sections& config, const std::string& cause);
  bool propose(const Sections& config, const StoredPlan& stored);
  void deliver(const Sections& config);

  JobContext context_;
  std::atomic<PlanSender> send_plan_ = nullptr;

  mutable std::mutex mutex_;
  Run last_run_;
  std::optional<std::string> cause_;
  double put_off_until_ = -INFINITY;
  std::vector<Sufferer> sufferers_;

  // The ticker's own.
  double started_at_ = steady_seconds();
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
