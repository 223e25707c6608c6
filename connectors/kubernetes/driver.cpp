// Moves pods. A pod cannot migrate: it is evicted, and its replacement is steered to the target.
#include "service/executor/driver.h"

#include "base/log.h"
#include "base/text.h"
#include "connectors/kubernetes/cluster_sync.h"
#include "http/url.h"
#include "service/kubernetes/records.h"
#include "service/plans/moves_config.h"
#include "service/plans/rebalancer.h"
#include "service/qoe/breaches.h"
#include "service/qoe/config.h"
#include "service/telemetry/config.h"

namespace berth::kubernetes {
namespace {

constexpr std::string_view kCordonedBy = "berth/cordoned-by";

// The precondition spares a later pod of the same name, and so makes the request safe to repeat.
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

bool is_within_reach(const Pod& pod, const Node& node) {
  return std::ranges::all_of(pod.node_selector,
                             [&](const Label& wanted) { return node.root().label(wanted.key) == wanted.value; });
}

class PodDriver final : public Driver {
 public:
  PodDriver(const JobContext& context, std::stop_token stop) : context_(context), stop_(std::move(stop)) {}

  [[nodiscard]] bool runs(const Node& node) const override {
    return is_synced(node) && context_.config()->of<KubernetesConfig>().source.is_set();
  }
  [[nodiscard]] bool takes_any_unasked() const override {
    const auto config = context_.config();
    return config->of<KubernetesConfig>().evict && config->of<ReschedulerConfig>().enabled;
  }
  [[nodiscard]] bool takes_unasked(const StoredPlan& plan) const override {
    const Snapshot fleet = context_.writer->snapshot();
    const auto is_of_a_pod = [&](const PlannedMove& move) {
      const Node* node = fleet->find_node(move.from);
      return node != nullptr && is_synced(*node);
    };
    return plan.plan.rescues && takes_any_unasked() && std::ranges::all_of(plan.plan.moves, is_of_a_pod);
  }

  MoveReport start(const MoveOrder& order, const Commit& /*commit*/) override {
    using enum MoveState;
    const auto mirror = sync_->mirror();
    if (!mirror) return {kWaiting, "the cluster has not been listed yet"};
    const auto pod = mirror->pod(order.move.workload);
    if (!pod || !pod->can_be_replaced()) return {kSkipped, pod ? "it may not be evicted" : "it is gone"};
    const auto config = context_.config();
    const Snapshot fleet = context_.writer->snapshot();
    if (std::string why = why_it_waits(*fleet, *pod); !why.empty()) return {kWaiting, std::move(why)};
    if (!order.plan.plan.rescues) {
      const Node* target = fleet->find_node(order.move.to);
      if (target == nullptr || !is_within_reach(*pod, *target)) return {kSkipped, "its nodeSelector bars the target"};
      return evict(*config, *pod, order.move.to);
    }
    // A disruption budget may hold a rescue up for long, so each attempt asks again whether it is needed, and where to.
    const auto sufferers = BreachTracker().update(
        *fleet, *context_.telemetry, config->of<Chains>().named().indexes,
        {.now = precise_unix_time(), .expiry_seconds = config->of<TelemetryConfig>().expiry_seconds});
    const auto sufferer = std::ranges::find(sufferers, pod->uid, &Sufferer::workload);
    if (sufferer == sufferers.end()) return {kSkipped, "it no longer misses its objective"};
    Fleet reach = *fleet;
    fleet->for_each_node([&](const Node& node) {
      if (!is_within_reach(*pod, node)) set_closed(reach, node.id, true);
    });
    const Plan rescue = plan_rescues(reach, config->of<Chains>().named(config->of<RebalancerConfig>().chain),
                                     {&*sufferer, 1}, config->of<MovesConfig>().plan_request(unix_time()));
    if (rescue.moves.empty())
      return {kWaiting, fmt::format("no node within reach would help {}", quote(order.move.name))};
    return evict(*config, *pod, rescue.moves.front().to);
  }

  // An eviction is over as soon as it is granted, so none is ever committed.
  MoveReport look(const MoveOrder& /*order*/) override { return {}; }
  bool abort(const MoveOrder& /*order*/) override { return false; }

  void close(const Node& node, const std::string& plan) override {
    if (!call("GET", node)["spec"]["unschedulable"].is_true()) cordon(node, plan);
  }
  void open(const Node& node) override {
    if (call("GET", node)["metadata"]["annotations"].find(kCordonedBy) != nullptr) cordon(node, "");
  }

 private:
  struct Refusal {
    double until = 0;  // By the steady clock.
    double pause_seconds = 0;
    std::string why;
  };

  [[nodiscard]] ApiServer server() const { return {context_.config()->of<KubernetesConfig>().source, stop_}; }

  Json call(const std::string& method, const Node& node, std::string body = {}) const {
    const auto response = server().send(
        {.method = method, .target = "/api/v1/nodes/" + percent_encode(node.root().name), .body = std::move(body)});
    if (response.status != 200)
      fail(Fault::kUnavailable, "cannot cordon or uncordon {}: {}", quote(node.root().name),
           describe_failure(response));
    return Json::parse(response.body);
  }

  // With no plan, it uncordons.
  void cordon(const Node& node, const std::string& plan) const {
    call("PATCH", node, json_object([&](JsonWriter& out) {
           out.object("metadata", [&] { out.object("annotations", [&] { out.field(kCordonedBy, Symbol(plan)); }); });
           out.object("spec", [&] { out.field("unschedulable", !plan.empty()); });
         }));
  }

  // One pod at a time leaves a node, since that may be enough for the rest; and one of a controller's, so that its
  // replacement can be told from the others'.
  std::string why_it_waits(const Fleet& fleet, const Pod& pod) {
    std::erase_if(departures_, [&](const auto& entry) {
      return fleet.consumer(entry.second.evicted) == nullptr || entry.second.until < unix_time();
    });
    std::erase_if(refusals_, [&](const auto& entry) { return fleet.consumer(entry.first) == nullptr; });
    if (departures_.contains(pod.node)) return fmt::format("another pod is leaving {}", quote(pod.node));
    if (const auto other = expected_replacement(fleet, pod.controller, unix_time()); other && other->evicted != pod.uid)
      return fmt::format("the controller of {} is replacing another pod", quote(pod.ledger_name()));
    const auto refusal = refusals_.find(pod.uid);
    return refusal != refusals_.end() && steady_seconds() < refusal->second.until ? refusal->second.why : "";
  }

  MoveReport evict(const Sections& config, const Pod& pod, const std::string& target) {
    constexpr double kLongestPauseSeconds = 10;
    const Replacement replacement{
        pod.uid, pod.node, target,
        unix_time() + static_cast<Timestamp>(config.of<KubernetesConfig>().plan_lifetime_seconds)};
    // Beforehand, since the replacement may reach the extender before the answer gets here. If no answer comes, it
    // stays.
    context_.writer->run(
        [&](Transaction& transaction) { expect_replacement(transaction, pod.controller, replacement); });
    const auto response = server().send(eviction_request(pod));
    const auto count = [this](const char* result) {
      context_.metrics->counter("kubernetes_evictions_total", "Attempts to evict a pod.", {{"result", result}}).add();
    };
    const std::string name = quote(pod.ledger_name());
    if (response.status / 100 == 2) {
      departures_[pod.node] = replacement;
      count("evicted");
      log(LogLevel::kInfo, "evicted the pod {} from {}; its replacement is meant for {}", name, quote(pod.node),
          quote(target));
      return {MoveState::kDone, "evicted; its replacement is meant for " + quote(target)};
    }
    context_.writer->run([&](Transaction& transaction) { forget_replacement(transaction, pod.controller); });
    const bool is_blocked = response.status == 429;
    count(is_blocked ? "blocked" : "failed");
    Refusal& refusal = refusals_[pod.uid];
    refusal.why = is_blocked ? fmt::format("the eviction of the pod {} waits: {}", name, describe_failure(response))
                             : fmt::format("cannot evict the pod {}: {}", name, describe_failure(response));
    if (!is_blocked || refusal.pause_seconds == 0)
      log(is_blocked ? LogLevel::kInfo : LogLevel::kWarning, "{}", refusal.why);
    refusal.pause_seconds = std::clamp(2 * refusal.pause_seconds, 1.0, kLongestPauseSeconds);
    refusal.until = steady_seconds() + refusal.pause_seconds;
    return response.status == 404 ? MoveReport{MoveState::kSkipped, "it is gone"}
                                  : MoveReport{MoveState::kWaiting, refusal.why};
  }

  JobContext context_;
  const ClusterSync* sync_ = &context_.jobs->get<ClusterSync>();
  std::stop_token stop_;
  std::map<std::string, Replacement> departures_;  // The latest from each node.
  std::map<Uuid, Refusal> refusals_;
};

const DriverRegistration kPodDriver([](const JobContext& context,
                                       const std::stop_token& stop) -> std::unique_ptr<Driver> {
  return std::make_unique<PodDriver>(context, stop);
});

}  // namespace
}  // namespace berth::kubernetes
