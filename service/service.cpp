#include "service/service.h"

#include <future>

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "core/build_id.h"
#include "service/iada/profiler.h"
#include "service/qoe/job.h"
#include "service/scheduler/moves.h"
#include "service/scheduler/placer.h"
#include "service/slowdown/feedback.h"
#include "service/telemetry/intake.h"
#include "service/ts_dtw/job.h"

namespace berth {

// Telemetry, and the jobs that read it.
struct Service::TelemetryJobs {
  explicit TelemetryJobs(Service& service)
      : context{&service.writer_,
                &service.metrics_,
                &telemetry,
                &service.rebalancer_,
                [&service] { return service.config(); },
                &service.replicas_},
        feedback(context, service.learning_, demand) {}

  TelemetryStore telemetry;
  JobContext context;
  DemandTracker demand{context};
  Feedback feedback;
  TelemetryIntake intake{context, demand};
  IadaProfiler profiler{context};
  TsDtwJob ts_dtw{context};
  QoeJob qoe{context};
};

Service::Service(Config config, std::unique_ptr<Store> store, PlanSender send_plan)
    : config_(std::make_shared<const Config>(std::move(config))),
      placer_(std::make_unique<Placer>(writer_, metrics_, config_->scheduler.concurrency)),
      writer_(std::move(store), config_->write_queue_limit, metrics_,
              {[this](Transaction& transaction) { pass_room_on(transaction, *this->config()); },
               [this] { return this->config()->capacity.feed; }}),
      replicas_(writer_),
      rebalancer_(
          writer_, replicas_, metrics_, [this] { return this->config(); }, std::move(send_plan)),
      learning_(writer_, metrics_),
      telemetry_jobs_(std::make_unique<TelemetryJobs>(*this)),
      upkeep_("upkeep", std::chrono::milliseconds(250), [this] { keep_up(); }) {
  metrics_.gauge("build_info", "1, labelled with what runs.", {{"version", kVersion}, {"build", kBuildId}}).set(1);
  replicas_.set_receiver([this](std::string_view topic, std::string_view body) {
    if (topic == kSamplesTopic) intake().take_from_replica(body);
    if (topic == kTriggerTopic && replicas_.is_leader()) rebalancer_.trigger(std::string(body));
  });
  record_extra_names();
  // The matrix was first learnt without the estimates from solo profiles, so wait for the round that has them.
  if (!profile_estimates(*writer_.snapshot())) return;
  const auto settled = std::make_shared<std::promise<void>>();
  learning_.when_settled([settled](const std::exception_ptr& /*failure*/) { settled->set_value(); });
  settled->get_future().wait();
}

Service::~Service() { replicas_.set_receiver({}); }

const TelemetryStore& Service::telemetry() { return telemetry_jobs_->telemetry; }
TelemetryIntake& Service::intake() { return telemetry_jobs_->intake; }
DemandTracker& Service::demand() { return telemetry_jobs_->demand; }
Feedback& Service::feedback() { return telemetry_jobs_->feedback; }
IadaProfiler& Service::profiler() { return telemetry_jobs_->profiler; }
TsDtwJob& Service::ts_dtw() { return telemetry_jobs_->ts_dtw; }

// A load balancer sends no writes to a replica that is not healthy, so the replica must find out itself when it is.
void Service::probe_storage() {
  constexpr double kSecondsBetweenProbes = 2;
  constexpr std::size_t kProbeBytes = 16 << 10;
  if (since_probe_.seconds() < kSecondsBetweenProbes) return;
  writer_.submit(
      [](Transaction& transaction) {
        transaction.record(PutDocument{"probe", "", Cow(std::string(kProbeBytes, ' '))});
        transaction.record(DropDocument{"probe", ""});
      },
      [](const std::exception_ptr& /*failure*/) {});
  since_probe_ = {};
}

void Service::record_extra_names() {
  const auto names = config()->placement.extra_names;
  const auto is_known = [&](const auto& each) { return writer_.snapshot()->knows(each.first, each.second.text()); };
  if (std::ranges::all_of(names, is_known)) return;
  writer_.run([&](Transaction& transaction) {
    for (const auto& [kind, name] : names) transaction.ensure_name(kind, name);
  });
}

void Service::keep_up() {
  if (!writer_.is_healthy()) return;
  if (!writer_.takes_writes()) return probe_storage();
  if (!replicas_.is_leader()) return;
  plan_progress_.look(writer_);
  capacity_upkeep_.run(writer_, *config());
  if (!has_moves_due(*writer_.snapshot(), settled_unix_time())) return;
  std::vector<std::string> expired;
  writer_.run([&](Transaction& transaction) {
    transaction.events().origin.why = "its move timed out";
    expired = expire_moves(transaction);
  });
  for (const auto& name : expired)
    log(LogLevel::kWarning, "the move of {} was not confirmed in time, and is undone", quote(name));
}

std::shared_ptr<const Config> Service::config() const {
  const std::scoped_lock lock(config_mutex_);
  return config_;
}

void Service::reconfigure(Config config) {
  auto next = std::make_shared<const Config>(std::move(config));
  {
    const std::scoped_lock lock(config_mutex_);
    config_.swap(next);
    placer_->way_chooser().reconfigure(config_->scheduler.concurrency);
  }
  record_extra_names();
}

std::string Service::render_metrics(std::vector<Metrics::Family> passing) {
  const Snapshot fleet = writer_.snapshot();
  metrics_.gauge("nodes", "Nodes in the ledger.").set(static_cast<double>(fleet->node_count()));
  metrics_.gauge("workloads", "Workloads in the ledger.").set(static_cast<double>(fleet->consumers().size()));
  metrics_.gauge("storage_up", "1 while the database takes writes.").set(writer_.takes_writes() ? 1 : 0);
  metrics_.gauge("leader", "1 while this replica runs the background jobs.").set(replicas_.is_leader() ? 1 : 0);
  for (const Symbol& resource : {kVcpu, kMemoryMb, kDiskGb}) {
    metrics_.gauge("fill_ratio", "Share of the fleet's capacity in use.", {{"resource", std::string(resource.text())}})
        .set(fleet->fill(resource));
  }
  placer_->way_chooser().update_gauges();
  capacity_gauges_.add_to(passing, *fleet, *config());
  return metrics_.render(passing);
}

}  // namespace berth
