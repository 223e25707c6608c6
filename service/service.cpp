#include "service/service.h"

#include "core/build_id.h"
#include "service/capacity/upkeep.h"
#include "service/cloud/watch.h"
#include "service/demand/intake.h"
#include "service/demand/itinerary.h"
#include "service/executor/records.h"
#include "service/placing/placer.h"

namespace berth {

Service::Service(Config config, std::unique_ptr<Store> store)
    : config_(std::make_shared<const Config>(std::move(config))),
      placer_(std::make_unique<Placer>(writer_, metrics_, config_->scheduler.concurrency)),
      writer_(std::move(store), config_->write_queue_limit, metrics_,
              {[this](Transaction& transaction) {
                 pass_room_on(transaction, *this->config());
                 demand::note_departures(transaction);
               },
               [this] { return this->config()->capacity.feed; }, [this] { return this->config()->mirror.is_on(); }}),
      jobs_({&writer_, &metrics_, &telemetry_, &replicas_, [this] { return this->config(); }}) {
  metrics_.gauge("build_info", "1, labelled with what runs.", {{"version", kVersion}, {"build", kBuildId}}).set(1);
  replicas_.set_receiver([this](std::string_view topic, std::string_view body) {
    if (topic == kSamplesTopic) job<TelemetryIntake>().take_from_replica(body);
    if (topic == kTriggerTopic && replicas_.is_leader()) job<Rebalancer>().trigger(std::string(body));
  });
}

Service::~Service() { replicas_.set_receiver({}); }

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
  jobs_.reconfigure();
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
  add_cloud_gauges(passing, *fleet, *config());
  add_executor_gauges(passing, *fleet);
  return metrics_.render(passing);
}

}  // namespace berth
