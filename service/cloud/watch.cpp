#include "service/cloud/watch.h"

#include "base/log.h"
#include "base/secrecy.h"

namespace berth {
namespace {

const Table<CloudLink> kCloudLinks("cloud_link");  // By the source's name.

std::vector<CloudSourceKind>& source_kinds() {
  static std::vector<CloudSourceKind> kinds;
  return kinds;
}

}  // namespace

CloudSourceRegistration::CloudSourceRegistration(const CloudSourceKind& kind) noexcept {
  source_kinds().insert(std::ranges::upper_bound(source_kinds(), kind.name, {}, &CloudSourceKind::name), kind);
}

std::vector<CloudSourceKind> configured_sources(const Sections& config) {
  std::vector<CloudSourceKind> kinds = source_kinds();
  std::erase_if(kinds, [&](const CloudSourceKind& kind) { return kind.interval(config) == 0; });
  return kinds;
}

CloudLink link_to(const Fleet& fleet, std::string_view source) {
  const auto link = kCloudLinks.get(fleet, std::string(source));
  return link ? *link : CloudLink();
}

void add_cloud_gauges(std::vector<Metrics::Family>& families, const Fleet& fleet, const Sections& config) {
  Metrics::Family up{"cloud_up", "1 if the last round of reading this service of the cloud succeeded."};
  Metrics::Family lag{"cloud_lag_seconds", "The time since the last whole round of reading it began."};
  for (const CloudSourceKind& kind : configured_sources(config)) {
    const CloudLink link = link_to(fleet, kind.name);
    const Metrics::Labels labels{{"source", std::string(kind.name)}};
    up.series.emplace_back(labels, link.read_at > 0 && link.problem.empty() ? 1 : 0);
    lag.series.emplace_back(labels, link.lag(unix_time()));
  }
  if (!up.series.empty()) families.insert(families.end(), {up, lag});
}

CloudWatch::CloudWatch(const JobContext& context)
    : context_(context), ticker_("cloud", std::chrono::milliseconds(50), [this] { tick(); }, Ticker::Start::kLater) {
  reconfigure();
}

void CloudWatch::reconfigure() {
  if (!configured_sources(*context_.config()).empty()) ticker_.start();
}

void CloudWatch::read_soon(Writer::Done done) {
  const std::scoped_lock lock(mutex_);
  is_wanted_ = true;
  if (done) waiters_.push_back(std::move(done));
}

void CloudWatch::tick() {
  std::unique_lock lock(mutex_);
  const bool is_wanted = std::exchange(is_wanted_, false);
  const std::vector<Writer::Done> waiters = std::exchange(waiters_, {});
  lock.unlock();
  const auto may_write = [this] { return context_.replicas->is_leader() && !stop_.stop_requested(); };
  std::exception_ptr failure;
  try {
    // What a source remembers cannot be trusted after another replica has led, or under other settings.
    const auto config = may_write() ? context_.config() : nullptr;
    if (std::exchange(config_, config) != config) sources_.clear();
    for (const auto& kind : config&& sources_.empty() ? configured_sources(*config) : std::vector<CloudSourceKind>()) {
      sources_.push_back({kind, kind.make(*config, stop_.get_token()),
                          Reconciler(*context_.writer, std::string(kind.name), may_write, kind.is_dry_run(*config))});
    }
    for (Followed& followed : sources_) {
      if (context_.writer->is_healthy() && (is_wanted || steady_seconds() >= followed.due)) follow(followed);
    }
  } catch (...) {
    failure = std::current_exception();
  }
  for (const auto& done : waiters) done(failure);
  if (failure && !stop_.stop_requested()) std::rethrow_exception(failure);
}

void CloudWatch::follow(Followed& followed) {
  const std::string name(followed.kind.name);
  const CloudLink before = link_to(*context_.writer->snapshot(), name);
  const bool is_first = followed.due == 0;
  CloudLink link = before;
  const Stopwatch watch;
  const Timestamp began_at = unix_time();
  try {
    const auto [requests, unsettled, warning] = followed.source->follow(followed.reconciler);
    link = {began_at, "", warning, requests, watch.seconds(), unsettled};
    context_.metrics
        ->counter("cloud_requests_total", "Requests of whole rounds of reading the cloud.", {{"source", name}})
        .add(static_cast<double>(requests));
  } catch (const Error& error) {
    link.problem = without_declared_secrets(error.what());
  }
  // A service that answers slowly gets at least as long a rest.
  followed.due = steady_seconds() + std::max(followed.kind.interval(*config_), std::min(watch.seconds(), 60.0));
  if (stop_.stop_requested() || !context_.replicas->is_leader()) return;
  if (!link.problem.empty() && (is_first || link.problem != before.problem))
    log(LogLevel::kError, "[{}]: {}", name, link.problem);
  if (!link.warning.empty() && (is_first || link.warning != before.warning))
    log(LogLevel::kWarning, "[{}]: {}", name, link.warning);
  if (link.problem.empty() && (is_first || !before.problem.empty()))
    log(LogLevel::kInfo, "[{}]: up to date, after {} requests in {:.1f} s", name, link.requests, link.seconds);
  context_.writer->run([&](Transaction& transaction) { kCloudLinks.put(transaction, name, link); });
}

const JobRegistration<CloudWatch> kCloudWatchRegistration;

}  // namespace berth
