#include "connectors/kubernetes/mirror.h"

#include "base/error.h"
#include "base/text.h"
#include "service/kubernetes/records.h"

namespace berth::kubernetes {
namespace {

constexpr std::size_t kStepsPerJob = 256;  // Other writes get their turn in between.
constexpr double kRetrySeconds = 0.5;
constexpr double kSweepSeconds = 60;  // A sweep also undoes what was done to synced entries by hand.

template <typename Read>
auto read_or_warn(const Json& object, const Read& read) -> std::optional<decltype(read(Field(object)))> {
  try {
    if (uid_of(object) == Uuid()) invalid("metadata.uid: it is not a UUID.");
    return read(Field(object));
  } catch (const Error& error) {
    log(LogLevel::kWarning, "cannot read {} from the cluster: {}", quote(object["metadata"]["name"].text()),
        error.what());
    return std::nullopt;
  }
}

// Returns whether that changed anything.
template <typename Key, typename Value>
bool update(std::map<Key, Value>& known, const Key& key, const Value& value) {
  const auto [entry, is_new] = known.try_emplace(key, value);
  return is_new || std::exchange(entry->second, value) != value;
}

}  // namespace

Mirror::Mirror(Writer& writer, Metrics& metrics, std::function<bool()> may_write)
    : writer_(&writer),
      may_write_(std::move(may_write)),
      unsettled_(metrics.gauge("kubernetes_unsettled", "Pods and nodes that the ledger could not take or drop yet.")),
      ticker_("cluster mirror", std::chrono::milliseconds(250), [this] { reconcile(); }) {}

Listener Mirror::node_listener() {
  return {[this](const Json& object, bool is_gone) { take_node(object, is_gone); },
          [this](const std::set<Uuid>& uids) {
            const std::scoped_lock lock(mutex_);
            std::erase_if(nodes_, [&](const auto& entry) { return !uids.contains(entry.second.uid); });
            has_nodes_ = is_sweep_due_ = true;
            ticker_.wake();
          }};
}

Listener Mirror::pod_listener() {
  return {[this](const Json& object, bool is_gone) { take_pod(object, is_gone); },
          [this](const std::set<Uuid>& uids) {
            const std::scoped_lock lock(mutex_);
            std::erase_if(pods_, [&](const auto& entry) { return !uids.contains(entry.first); });
            has_pods_ = is_sweep_due_ = true;
            ticker_.wake();
          }};
}

bool Mirror::is_complete() const {
  const std::scoped_lock lock(mutex_);
  return has_nodes_ && has_pods_;
}

std::optional<Pod> Mirror::pod(const Uuid& uid) const {
  const std::scoped_lock lock(mutex_);
  const auto found = pods_.find(uid);
  return found == pods_.end() ? std::nullopt : std::optional(found->second);
}

void Mirror::take_node(const Json& object, bool is_gone) {
  const auto node = read_or_warn(object, read_cluster_node);
  if (!node) return;
  const std::scoped_lock lock(mutex_);
  if (is_gone ? nodes_.erase(node->name) == 0 : !update(nodes_, node->name, *node)) return;
  due_.nodes.insert(node->name);
  ticker_.wake();
}

void Mirror::take_pod(const Json& object, bool is_gone) {
  const auto seen = is_gone ? Pod{.uid = uid_of(object)} : read_or_warn(object, read_pod);
  if (!seen) return;
  const bool holds = !seen->node.empty() && !seen->has_ended;
  const std::scoped_lock lock(mutex_);
  if (holds ? !update(pods_, seen->uid, *seen) : pods_.erase(seen->uid) == 0) return;
  if (holds && !seen->complaint.empty()) {
    log(LogLevel::kWarning, "the pod {} is recorded, but for this: {}", quote(seen->ledger_name()), seen->complaint);
  }
  due_.pods.insert(seen->uid);
  ticker_.wake();
}

void Mirror::mark_everything() {
  for (const auto& [name, node] : nodes_) due_.nodes.insert(name);
  for (const auto& [uid, each] : pods_) due_.pods.insert(uid);
  const Snapshot fleet = writer_->snapshot();
  fleet->for_each_node([&](const Node& node) {
    if (is_synced(node)) due_.nodes.insert(node.root().name);
  });
  fleet->consumers().for_each([&](const Uuid& uid, const Cow<Consumer>& consumer) {
    if (is_synced(*consumer)) due_.pods.insert(uid);
  });
}

// In this order, a pod finds its node, and the room and the name that others have left.
std::vector<Mirror::Step> Mirror::steps_for(const Due& due) const {
  std::vector<Step> steps;
  for (const auto& uid : due.pods) {
    if (!pods_.contains(uid)) steps.push_back({uid, uid.text(), [uid](Transaction& tx) { forget_pod(tx, uid); }});
  }
  for (const auto& name : due.nodes) {
    if (const auto found = nodes_.find(name); found != nodes_.end()) {
      steps.push_back({name, name, [node = found->second](Transaction& tx) { record_node(tx, node); }});
    } else {
      steps.push_back({name, name, [name](Transaction& tx) { forget_node(tx, name); }});
    }
  }
  for (const auto& uid : due.pods) {
    const auto found = pods_.find(uid);
    if (found == pods_.end()) continue;
    steps.push_back(
        {uid, found->second.ledger_name(), [seen = found->second](Transaction& tx) { record_pod(tx, seen); }});
  }
  return steps;
}

void Mirror::note_outcome(const Step& step) {
  if (step.failure.empty()) {
    failures_.erase(step.key);
  } else if (update(failures_, step.key, step.failure)) {
    log(LogLevel::kWarning, "cannot sync the {} {}: {}; trying again", step.key.index() == 0 ? "node" : "pod",
        quote(step.subject), step.failure);
  }
}

void Mirror::reconcile() {
  if (!is_complete() || !writer_->is_healthy() || !may_write_()) return;
  std::vector<Step> steps;
  {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(is_sweep_due_, false) || since_sweep_.seconds() >= kSweepSeconds) {
      mark_everything();
      since_sweep_ = {};
    }
    if (since_retry_.seconds() >= kRetrySeconds) {
      for (const auto& [key, failure] : failures_) {
        key.index() == 0 ? void(due_.nodes.insert(std::get<0>(key))) : void(due_.pods.insert(std::get<1>(key)));
      }
      since_retry_ = {};
    }
    steps = steps_for(std::exchange(due_, {}));
  }
  for (std::size_t first = 0; first < steps.size(); first += kStepsPerJob) {
    const auto batch = std::span(steps).subspan(first, std::min(kStepsPerJob, steps.size() - first));
    try {
      if (!may_write_()) fail(Fault::kUnavailable, "this process has stopped syncing");
      writer_->run([&](Transaction& transaction) {
        for (Step& step : batch) {
          try {
            step.job(transaction);
          } catch (const Error& error) {
            step.failure = error.what();
          }
        }
      });
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      is_sweep_due_ = true;
      throw;
    }
    for (const Step& step : batch) note_outcome(step);
  }
  unsettled_.set(static_cast<double>(failures_.size()));
}

}  // namespace berth::kubernetes
