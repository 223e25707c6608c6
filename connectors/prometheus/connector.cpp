#include "connectors/prometheus/connector.h"

#include <cmath>

#include "base/thread_name.h"
#include "connectors/prometheus/importer.h"

namespace berth::prom {

class Connector::Session {
 public:
  Session(Service& service, PrometheusConfig config)
      : service_(&service),
        config_(std::move(config)),
        up_(service.metrics().gauge("prometheus_up", "1 while this replica reads Prometheus without trouble.")),
        failures_(service.metrics().counter("prometheus_failures_total", "Attempts to read Prometheus that failed.")),
        thread_([this](const std::stop_token& stop) { run(stop); }) {}

  [[nodiscard]] const PrometheusConfig& config() const { return config_; }

 private:
  // New samples and history fail apart, so that a bad window in the past does not hold up the present.
  struct Task {
    bool (Importer::*read)() = nullptr;
    std::optional<Stopwatch> since_failure;
  };

  // Of different causes in one outage.
  static constexpr std::size_t kMostWarnings = 5;
  static constexpr std::chrono::milliseconds kIdlePause{250};

  void run(const std::stop_token& stop) {
    name_this_thread("Prometheus");
    std::mutex mutex;
    std::condition_variable_any never;
    std::unique_lock lock(mutex);
    up_.set(0);
    while (!stop.stop_requested()) {
      bool has_read = false;
      if (service_->replicas().is_leader()) {
        for (Task& task : tasks_) has_read |= attempt(task, stop);
      } else {
        importer_.reset();
        up_.set(0);
      }
      if (!has_read) never.wait_for(lock, stop, kIdlePause, [] { return false; });
    }
    up_.set(NAN);  // A series cannot be withdrawn, and a 0 would keep an alert firing.
  }

  bool attempt(Task& task, const std::stop_token& stop) {
    if (task.since_failure && task.since_failure->seconds() < config_.retry_seconds) return false;
    try {
      if (!importer_) importer_.emplace(*service_, config_, stop);
      const bool has_read = std::invoke(task.read, *importer_);
      const bool had_failed = std::exchange(task.since_failure, std::nullopt).has_value();
      if (has_read || had_failed) note_success();
      return has_read;
    } catch (const ReadFailure& failure) {
      if (stop.stop_requested()) return false;
      up_.set(0);
      failures_.add();
      warn(fmt::format("cannot read Prometheus: {}", failure.what()));
    } catch (const std::exception& error) {
      warn(fmt::format("cannot keep what Prometheus gave: {}", error.what()));
    }
    task.since_failure.emplace();
    return false;
  }

  void note_success() {
    if (std::ranges::any_of(tasks_, [](const Task& task) { return task.since_failure.has_value(); })) return;
    up_.set(importer_->finds_nothing() ? 0 : 1);
    if (!std::exchange(warnings_, {}).empty()) log(LogLevel::kInfo, "reading Prometheus again");
  }

  void warn(const std::string& line) {
    if (warnings_.size() < kMostWarnings && warnings_.insert(line).second) write_log(LogLevel::kWarning, line);
  }

  Service* service_;
  const PrometheusConfig config_;
  Metrics::Gauge up_;
  Metrics::Counter failures_;
  // These three are the thread's own.
  std::optional<Importer> importer_;
  std::array<Task, 2> tasks_{{{&Importer::read_new}, {&Importer::read_history}}};
  std::set<std::string> warnings_;
  std::jthread thread_;
};

Connector::Connector(Service& service) : service_(&service) { reconfigure(); }

Connector::~Connector() = default;

void Connector::reconfigure() {
  const auto config = service_->config();
  if (session_ && session_->config() == config->prometheus) return;
  session_.reset();
  if (!config->prometheus.url.empty()) session_ = std::make_unique<Session>(*service_, config->prometheus);
}

}  // namespace berth::prom
