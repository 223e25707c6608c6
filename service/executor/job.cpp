// Runs the executor on the leader, with every registered driver.
#include "service/demand/tracker.h"
#include "service/executor/execution.h"
#include "service/plans/executor_config.h"

namespace berth {
namespace {

class Executor {
 public:
  explicit Executor(const JobContext& context) : context_(context) {
    for (const DriverFactory make : DriverRegistration::registered())
      drivers_.push_back(make(context, stop_.get_token()));
    reconfigure();
  }
  ~Executor() { stop_.request_stop(); }

  void reconfigure() {
    if (has_work()) ticker_.start();
  }

 private:
  [[nodiscard]] bool has_work() const {
    return context_.config()->of<ExecutorConfig>().is_on() ||
           std::ranges::any_of(drivers_, [](const auto& driver) { return driver->takes_any_unasked(); });
  }

  [[nodiscard]] Timestamp last_sample(const Fleet& fleet, const PlannedMove& move) const {
    const Node* node = fleet.find_node(move.from);
    return std::max(
        demand_->profile(fleet, {SubjectKind::kWorkload, move.workload}).measured_until(),
        node != nullptr ? demand_->profile(fleet, {SubjectKind::kNode, node->root().uuid}).measured_until() : 0);
  }

  void tick() {
    const auto config = context_.config();
    if (!context_.replicas->is_leader() || !has_work()) return execution_.reset();
    if (!context_.writer->is_healthy() || steady_seconds() < due_) return;
    if (!execution_) {
      std::vector<Driver*> drivers;
      for (const auto& driver : drivers_) drivers.push_back(driver.get());
      execution_.emplace(
          Execution::Surroundings{context_.writer, context_.metrics, drivers,
                                  [this] { return context_.replicas->is_leader() && !stop_.stop_requested(); },
                                  std::bind_front(&Executor::last_sample, this)});
    }
    // A drain of a node must not wait long for its first move, while asking after moves costs the cloud a request each.
    constexpr double kIdlePollSeconds = 0.25;
    const double poll = config->of<ExecutorConfig>().poll_seconds;
    due_ = steady_seconds() + poll;
    execution_->tick(*config, unix_time());
    const auto approvals = kApprovals.rows(*context_.writer->snapshot());
    const bool is_idle = kRunningMoves.texts(*context_.writer->snapshot()).empty() &&
                         std::ranges::all_of(approvals, [](const auto& row) { return row.second->waits_for.empty(); });
    due_ = steady_seconds() + (is_idle ? std::min(poll, kIdlePollSeconds) : poll);
  }

  JobContext context_;
  DemandTracker* demand_ = &context_.jobs->get<DemandTracker>();
  std::stop_source stop_;
  std::vector<std::unique_ptr<Driver>> drivers_;
  std::optional<Execution> execution_;  // These two are the ticker's own.
  double due_ = 0;
  Ticker ticker_{"executor", std::chrono::milliseconds(20), [this] { tick(); }, Ticker::Start::kLater};
};

const JobRegistration<Executor> kExecutorRegistration;

}  // namespace
}  // namespace berth
