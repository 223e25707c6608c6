#include "connectors/kubernetes/mirror.h"

#include "base/error.h"
#include "base/text.h"
#include "service/kubernetes/records.h"

namespace berth::kubernetes {
namespace {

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
void Mirror::add_steps(const Due& due, std::vector<Key>& keys, std::vector<CloudStep>& steps) const {
  const auto add = [&](const Key& key, const std::string& name, Writer::Job job) {
    keys.push_back(key);
    steps.push_back({(key.index() == 0 ? "node " : "pod ") + quote(name), std::move(job)});
  };
  for (const auto& uid : due.pods) {
    if (!pods_.contains(uid)) add(uid, uid.text(), [uid](Transaction& tx) { forget_pod(tx, uid); });
  }
  for (const auto& name : due.nodes) {
    if (const auto found = nodes_.find(name); found != nodes_.end()) {
      add(name, name, [node = found->second](Transaction& tx) { record_node(tx, node); });
    } else {
      add(name, name, [name](Transaction& tx) { forget_node(tx, name); });
    }
  }
  for (const auto& uid : due.pods) {
    if (const auto found = pods_.find(uid); found != pods_.end())
      add(uid, found->second.ledger_name(), [seen = found->second](Transaction& tx) { record_pod(tx, seen); });
  }
}

void Mirror::reconcile() {
  if (!is_complete() || !writer_->is_healthy() || !may_write_()) return;
  std::vector<Key> keys;
  std::vector<CloudStep> steps;
  {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(is_sweep_due_, false) || since_sweep_.seconds() >= kSweepSeconds) {
      mark_everything();
      since_sweep_ = {};
    }
    if (since_retry_.seconds() >= kRetrySeconds) {
      for (const Key& key : failures_) {
        key.index() == 0 ? void(due_.nodes.insert(std::get<0>(key))) : void(due_.pods.insert(std::get<1>(key)));
      }
      since_retry_ = {};
    }
    add_steps(std::exchange(due_, {}), keys, steps);
  }
  try {
    reconciler_.apply(steps);
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    is_sweep_due_ = true;
    throw;
  }
  for (std::size_t at = 0; at < steps.size(); ++at)
    steps[at].failure.empty() ? void(failures_.erase(keys[at])) : void(failures_.insert(keys[at]));
  unsettled_.set(static_cast<double>(failures_.size()));
}

}  // namespace berth::kubernetes
