#include "service/service.h"

#include <future>

#include "core/text.h"
#include "service/clock.h"
#include "service/concurrency/arbiter.h"
#include "service/history/historian.h"
#include "service/learning/feedback.h"
#include "service/moves.h"
#include "service/profiling/profiler.h"
#include "service/qoe/watch.h"
#include "service/telemetry/intake.h"

namespace berth {

// Telemetry, and the jobs that read it.
struct Service::Analysts {
  explicit Analysts(Service& service)
      : workshop{&service.writer_,
                 &service.metrics_,
                 &telemetry,
                 &service.rebalancer_,
                 [&service] { return service.config(); },
                 &service.replicas_},
        feedback(workshop, service.learning_, demand) {}

  TelemetryStore telemetry;
  Workshop workshop;
  DemandTracker demand{workshop};
  Feedback feedback;
  TelemetryIntake intake{workshop, demand};
  Profiler profiler{workshop};
  Historian historian{workshop};
  QoeWatch qoe{workshop};
};

Service::Service(Config config, std::unique_ptr<Store> store, Courier courier)
    : config_(std::make_shared<const Config>(std::move(config))),
      placements_(metrics_.counter("placements_total", "Workloads placed.")),
      refusals_(metrics_.counter("refusals_total", "Requests for which no node was found.")),
      arbiter_(std::make_unique<Arbiter>(metrics_, config_->scheduler.concurrency)),
      writer_(std::move(store), config_->write_queue_limit, metrics_),
      replicas_(writer_),
      rebalancer_(
          writer_, replicas_, metrics_, [this] { return this->config(); }, std::move(courier)),
      learning_(writer_, metrics_),
      analysts_(std::make_unique<Analysts>(*this)),
      move_expiry_("undoing expired moves", std::chrono::milliseconds(250), [this] { expire_due_moves(); }) {
  replicas_.set_receiver([this](std::string_view topic, std::string_view body) {
    if (topic == kSamplesTopic) intake().take_from_replica(body);
    if (topic == kTriggerTopic && replicas_.is_leader()) rebalancer_.trigger(std::string(body));
  });
  // Learning started before the cells from solo profiles were back.
  if (!profile_estimates(*writer_.snapshot())) return;
  const auto settled = std::make_shared<std::promise<void>>();
  learning_.when_settled([settled](const std::exception_ptr& /*failure*/) { settled->set_value(); });
  settled->get_future().wait();
}

Service::~Service() { replicas_.set_receiver({}); }

const TelemetryStore& Service::telemetry() { return analysts_->telemetry; }
TelemetryIntake& Service::intake() { return analysts_->intake; }
DemandTracker& Service::demand() { return analysts_->demand; }
Feedback& Service::feedback() { return analysts_->feedback; }
Profiler& Service::profiler() { return analysts_->profiler; }
Historian& Service::historian() { return analysts_->historian; }

void Service::expire_due_moves() {
  if (!writer_.is_healthy() || !replicas_.is_leader() || !has_moves_due(*writer_.snapshot(), unix_time())) return;
  std::vector<std::string> expired;
  writer_.run([&](Transaction& transaction) { expired = expire_moves(transaction); });
  for (const auto& name : expired)
    log(LogLevel::kWarning, "the move of {} was not confirmed in time, and is undone", quote(name));
}

std::shared_ptr<const Config> Service::config() const {
  const std::scoped_lock lock(config_mutex_);
  return config_;
}

void Service::reconfigure(Config config) {
  auto next = std::make_shared<const Config>(std::move(config));
  const std::scoped_lock lock(config_mutex_);
  config_.swap(next);
  arbiter_->reconfigure(config_->scheduler.concurrency);
}

void Service::record(DecisionLog::Entry entry) {
  for (const auto& decision : entry.decisions) {
    if (!entry.dry_run && !decision.repeated) (decision.is_refusal() ? refusals_ : placements_).add();
  }
  decisions_.add(std::move(entry));
}

std::string Service::render_metrics() {
  const Snapshot fleet = writer_.snapshot();
  metrics_.gauge("nodes", "Nodes in the ledger.").set(static_cast<double>(fleet->node_count()));
  metrics_.gauge("workloads", "Workloads in the ledger.").set(static_cast<double>(fleet->consumers().size()));
  metrics_.gauge("storage_up", "1 while the database takes writes.").set(writer_.is_healthy() ? 1 : 0);
  metrics_.gauge("leader", "1 while this replica runs the background jobs.").set(replicas_.is_leader() ? 1 : 0);
  for (const Symbol& resource : {kVcpu, kMemoryMb, kDiskGb}) {
    metrics_.gauge("fill_ratio", "Share of the fleet's capacity in use.", {{"resource", std::string(resource.text())}})
        .set(fleet->fill(resource));
  }
  arbiter_->update_gauges();
  return metrics_.render();
}

}  // namespace berth
