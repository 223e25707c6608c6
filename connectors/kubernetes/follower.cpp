#include "connectors/kubernetes/follower.h"

#include <condition_variable>
#include <mutex>

#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
#include "http/url.h"
#include "service/kubernetes/objects.h"

namespace berth::kubernetes {
namespace {

constexpr int kGone = 410;
constexpr int kPageSize = 500;

void pause_unless_stopped(const std::stop_token& stop, std::chrono::milliseconds length) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_for(lock, stop, length, [] { return false; });
}

}  // namespace

Follower::Follower(ApiServer server, std::string kind, const std::string& field_selector, Listener listener,
                   Metrics& metrics)
    : server_(std::move(server)),
      kind_(std::move(kind)),
      target_(fmt::format("/api/v1/{}?fieldSelector={}", kind_, percent_encode(field_selector))),
      listener_(std::move(listener)),
      is_current_(metrics.gauge("kubernetes_watching", "1 while berth watches the cluster.", {{"kind", kind_}})),
      lists_(metrics.counter("kubernetes_lists_total", "Complete lists read from the cluster.", {{"kind", kind_}})),
      thread_([this] { run(); }) {}

void Follower::run() {
  constexpr std::chrono::milliseconds kFirstPause{100};
  constexpr std::chrono::milliseconds kLongestPause{30'000};
  constexpr double kSoundWatchSeconds = 1;
  auto pause = kFirstPause;
  while (!server_.stop().stop_requested()) {
    try {
      if (version_.empty()) list();
      const Stopwatch watched;
      watch();
      if (watched.seconds() >= kSoundWatchSeconds) pause = kFirstPause;
    } catch (const std::exception& error) {
      if (!server_.stop().stop_requested()) {
        log(LogLevel::kWarning, "cannot follow the cluster's {}: {}; trying again", kind_, error.what());
      }
    }
    is_current_.set(0);
    if (std::exchange(has_progressed_, false)) pause = kFirstPause;
    pause_unless_stopped(server_.stop(), pause);
    pause = std::min(2 * pause, kLongestPause);
  }
}

void Follower::list() {
  std::set<Uuid> uids;
  std::string next;
  std::string version;
  do {
    const std::string place = next.empty() ? "" : "&continue=" + percent_encode(next);
    const auto response =
        server_.send({.method = "GET", .target = fmt::format("{}&limit={}{}", target_, kPageSize, place)});
    if (response.status != 200) fail(Fault::kUnavailable, "{}", describe_failure(response));
    const Json page = Json::parse(response.body);
    // Some other server's answer must not pass for an empty cluster.
    version = page["metadata"]["resourceVersion"].text();
    if (version.empty() || page.find("items") == nullptr) invalid("the answer is not a Kubernetes list");
    for (const auto& object : page["items"].items()) {
      uids.insert(uid_of(object));
      listener_.changed(object, false);
    }
    next = page["metadata"]["continue"].text();
  } while (!next.empty());
  listener_.listed(uids);
  version_ = version;
  lists_.add();
  log(LogLevel::kInfo, "listed the cluster's {}: {}", kind_, uids.size());
}

void Follower::watch() {
  is_current_.set(1);
  http::Response response;
  try {
    response = server_.watch(target_ + "&resourceVersion=" + percent_encode(version_),
                             [this](const Json& event) { take_event(event); });
  } catch (const Error& error) {
    // An event that cannot be read would come again.
    if (error.fault() != Fault::kUnavailable) version_.clear();
    throw;
  }
  if (response.status == kGone) version_.clear();
  if (response.status != 200) fail(Fault::kUnavailable, "{}", describe_failure(response));
}

void Follower::take_event(const Json& event) {
  const std::string& type = event["type"].text();
  const Json& object = event["object"];
  // Mostly 410 Gone: the server no longer has the events since `version_`.
  if (type == "ERROR")
    invalid("the watch ended with status {}: {}", object["code"].integer(), object["message"].text());
  if (type != "BOOKMARK") listener_.changed(object, type == "DELETED");
  version_ = object["metadata"]["resourceVersion"].text();
  has_progressed_ = true;
}

}  // namespace berth::kubernetes
