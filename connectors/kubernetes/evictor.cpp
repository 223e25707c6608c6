#include "connectors/kubernetes/evictor.h"

#include "base/log.h"
#include "base/text.h"
#include "http/url.h"
#include "service/kubernetes/config.h"
#include "service/kubernetes/records.h"
#include "service/plans/moves_config.h"
#include "service/plans/progress.h"
#include "service/plans/rebalancer_config.h"
#include "service/plans/recent_moves.h"
#include "service/qoe/breaches.h"
#include "service/qoe/config.h"
#include "service/scheduler/chain.h"
#include "service/telemetry/config.h"

namespace berth::kubernetes {
namespace {

// The precondition spares a later pod of the same name.
http::Request eviction_request(const Pod& pod) {
  return {.method = "POST",
          .target = fmt::format("/api/v1/namespaces/{}/pods/{}/eviction", percent_encode(pod.name_space),
                                percent_encode(pod.name)),
          .body = json_object([&](JsonWriter& out) {
            out.field("apiVersion", "policy/v1").field("kind", "Eviction");
            out.object("metadata", [&] { out.field("name", pod.name).field("namespace", pod.name_space); });
            out.object("deleteOptions", [&] { out.object("preconditions", [&] { out.field("uid", pod.uid); }); });
          })};
}

// The fleet as far as the pod's node selector lets it go.
Fleet within_reach(const Fleet& fleet, const Pod& pod) {
  Fleet reach = fleet;
  if (pod.node_selector.empty()) return reach;
  fleet.for_each_node([&](const Node& node) {
    const auto matches = [&](const Label& wanted) { return node.root().label(wanted.key) == wanted.value; };
    if (std::ranges::all_of(pod.node_selector, matches) || node.root().has_trait(kDisabledTrait)) return;
    Provider closed = node.root();
    closed.traits.push_back(kDisabledTrait);
    reach.apply(PutProvider{Cow(std::move(closed))});
  });
  return reach;
}

}  // namespace

Evictor::Evictor(const JobContext& context, const Mirror& mirror, ApiServer server, std::function<bool()> may_evict)
    : context_(context),
      mirror_(&mirror),
      server_(std::move(server)),
      may_evict_(std::move(may_evict)),
      ticker_("evictor", std::chrono::milliseconds(250), [this] { tick(); }) {}

void Evictor::count(const char* result) {
  context_.metrics->counter("kubernetes_evictions_total", "Attempts to evict a pod.", {{"result", result}}).add();
}

void Evictor::report(const Uuid& pod, const Attempt& attempt, MoveState state, const std::string& detail) {
  context_.writer->run([&](Transaction& transaction) {
    if (const auto stored = kPlans.get(transaction.fleet(), attempt.plan))
      report_progress(transaction, *stored, pod.text(), state, detail);
  });
}

void Evictor::take_up_plans(const Fleet& fleet, const KubernetesConfig& config) {
  std::set<std::string> ids;
  for (const auto& live : live_plans(fleet)) {
    const StoredPlan& stored = *live;
    const std::string id = stored.id.text();
    ids.insert(id);
    if (read_plans_.contains(id)) continue;
    const auto age = static_cast<double>(unix_time() - stored.time);
    if (!stored.plan.rescues || stored.applied || age > config.plan_lifetime_seconds) continue;
    for (const auto& move : stored.plan.moves) attempts_[move.workload].plan = id;
  }
  read_plans_ = std::move(ids);
}

void Evictor::tick() {
  const auto config = context_.config();
  if (!config->of<KubernetesConfig>().evict || !config->of<ReschedulerConfig>().enabled || !mirror_->is_complete())
    return;
  const Snapshot fleet = context_.writer->snapshot();
  take_up_plans(*fleet, config->of<KubernetesConfig>());
  const double now = steady_seconds();
  std::erase_if(departures_, [&](const auto& entry) {
    return fleet->consumer(entry.second.pod) == nullptr || entry.second.until < unix_time();
  });
  if (is_rebalancer_stopped(*fleet)) return;
  if (std::ranges::none_of(attempts_, [&](const auto& entry) { return entry.second.due <= now; })) return;

  // A budget may hold a move up for long, so each attempt asks again whether the pod still suffers.
  const auto sufferers = BreachTracker().update(
      *fleet, *context_.telemetry, config->of<Chains>().named().indexes,
      {.now = precise_unix_time(), .expiry_seconds = config->of<TelemetryConfig>().expiry_seconds});
  for (auto entry = attempts_.begin(); entry != attempts_.end();) {
    auto& [uid, attempt] = *entry;
    const auto sufferer = std::ranges::find(sufferers, uid, &Sufferer::workload);
    const bool is_over = attempt.due <= now && (sufferer == sufferers.end() || try_move(*config, *sufferer, attempt));
    if (is_over && sufferer == sufferers.end())
      report(uid, attempt, MoveState::kSkipped, "it no longer misses its objective");
    entry = is_over ? attempts_.erase(entry) : std::next(entry);
  }
}

// One pod at a time leaves a node, since that may be enough for the rest; and one of a controller's, so that its
// replacement can be told from the others'.
bool Evictor::must_wait(const Fleet& fleet, const RebalancerConfig& config, const Pod& pod) const {
  const auto replacement = expected_replacement(fleet, pod.controller, unix_time());
  const bool is_hour_used_up =
      config.max_moves_per_hour > 0 && moved_this_hour(fleet, unix_time()).size() >= config.max_moves_per_hour;
  return is_hour_used_up || config.is_quiet(unix_time()) || departures_.contains(pod.node) ||
         (replacement && replacement->evicted != pod.uid) || is_rebalancer_stopped(fleet) || !may_evict_();
}

bool Evictor::try_move(const Sections& config, const Sufferer& sufferer, Attempt& attempt) {
  const auto pod = mirror_->pod(sufferer.workload);
  if (!pod || !pod->can_be_replaced()) {
    report(sufferer.workload, attempt, MoveState::kSkipped, pod ? "it may not be evicted" : "it is gone");
    return true;
  }
  attempt.due = steady_seconds() + std::max(attempt.pause_seconds, 1.0);
  const Snapshot fleet = context_.writer->snapshot();
  if (must_wait(*fleet, config.of<RebalancerConfig>(), *pod)) return false;
  // This also holds it to the cool-down, and finds another target if the plan's has filled up.
  const Plan plan =
      plan_rescues(within_reach(*fleet, *pod), config.of<Chains>().named(config.of<RebalancerConfig>().chain),
                   {&sufferer, 1}, config.of<MovesConfig>().plan_request(unix_time()));
  return !plan.moves.empty() && evict(config, *pod, plan.moves.front().to, attempt);
}

bool Evictor::evict(const Sections& config, const Pod& pod, const std::string& target, Attempt& attempt) {
  constexpr double kLongestPauseSeconds = 10;
  const Timestamp until = unix_time() + static_cast<Timestamp>(config.of<KubernetesConfig>().plan_lifetime_seconds);
  const bool is_first = attempt.pause_seconds == 0;
  attempt.pause_seconds = std::clamp(2 * attempt.pause_seconds, 1.0, kLongestPauseSeconds);
  // Beforehand, since the replacement may reach the extender before the answer gets here. If no answer comes, it stays.
  context_.writer->run([&](Transaction& transaction) {
    expect_replacement(transaction, pod.controller, {pod.uid, pod.node, target, until});
  });
  const auto response = server_.send(eviction_request(pod));
  const std::string name = quote(pod.ledger_name());
  if (response.status / 100 == 2) {
    departures_[pod.node] = {pod.uid, until};
    report(pod.uid, attempt, MoveState::kDone, "evicted; its replacement is meant for " + quote(target));
    count("evicted");
    log(LogLevel::kInfo, "evicted the pod {} from {}; its replacement is meant for {}", name, quote(pod.node),
        quote(target));
    return true;
  }
  context_.writer->run([&](Transaction& transaction) { forget_replacement(transaction, pod.controller); });
  if (response.status == 429) {
    count("blocked");
    if (is_first) log(LogLevel::kInfo, "the eviction of the pod {} waits: {}", name, describe_failure(response));
    return false;
  }
  count("failed");
  log(LogLevel::kWarning, "cannot evict the pod {}: {}", name, describe_failure(response));
  if (response.status == 404) report(pod.uid, attempt, MoveState::kSkipped, "it is gone");
  return response.status == 404;
}

}  // namespace berth::kubernetes
