// Feeds the service with history and new samples from Prometheus, as [telemetry] says. Only the leader reads.
#include <cmath>

#include "base/log.h"
#include "base/thread_name.h"
#include "connectors/prometheus/importer.h"
#include "service/config/prometheus.h"

namespace berth::prom {
namespace {

class Session {
 public:
  Session(const JobContext& context, PrometheusConfig config)
      : context_(context),
        config_(std::move(config)),
        up_(context.metrics->gauge("prometheus_up", "1 while this replica reads Prometheus without trouble.")),
        failures_(context.metrics->counter("prometheus_failures_total", "Attempts to read Prometheus that failed.")),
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
      if (context_.replicas->is_leader()) {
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
      if (!importer_) importer_.emplace(context_, *intake_, *demand_, config_, stop);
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

  JobContext context_;
  TelemetryIntake* intake_ = &context_.jobs->get<TelemetryIntake>();
  DemandTracker* demand_ = &context_.jobs->get<DemandTracker>();
  const PrometheusConfig config_;
  Metrics::Gauge up_;
  Metrics::Counter failures_;
  // These three are the thread's own.
  std::optional<Importer> importer_;
  std::array<Task, 2> tasks_{{{&Importer::read_new}, {&Importer::read_history}}};
  std::set<std::string> warnings_;
  std::jthread thread_;
};

// It has a thread only while a URL is set.
class Connector {
 public:
  explicit Connector(JobContext context) : context_(std::move(context)) {
    context_.jobs->get<TelemetryIntake>();  // It must outlive a session that a later reload begins.
    reconfigure();
  }

  void reconfigure() {
    const PrometheusConfig config = context_.config()->of<PrometheusConfig>();
    if (session_ && session_->config() == config) return;
    session_.reset();
    if (!config.url.empty()) session_.emplace(context_, config);
  }

 private:
  JobContext context_;
  std::optional<Session> session_;
};

const JobRegistration<Connector> kConnectorRegistration;

}  // namespace
}  // namespace berth::prom
