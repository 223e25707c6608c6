// Holds the cluster as last seen, and brings the ledger into line with it.
#pragma once

#include <map>

#include "base/clock.h"
#include "base/ticker.h"
#include "connectors/kubernetes/follower.h"
#include "service/cloud/reconciler.h"
#include "service/kubernetes/objects.h"

namespace berth::kubernetes {

// Safe on any thread. It writes nothing until both kinds have been listed, so it never acts on half a picture.
class Mirror {
 public:
  Mirror(Writer& writer, Metrics& metrics, std::function<bool()> may_write);

  // The mirror must outlive their callers.
  Listener node_listener();
  Listener pod_listener();

  [[nodiscard]] bool is_complete() const;
  [[nodiscard]] std::optional<Pod> pod(const Uuid& uid) const;

 private:
  // Objects whose entries in the ledger may be wrong.
  struct Due {
    std::set<std::string> nodes;
    std::set<Uuid> pods;
  };
  using Key = std::variant<std::string, Uuid>;  // A node's name or a pod's UID.

  void take_node(const Json& object, bool is_gone);
  void take_pod(const Json& object, bool is_gone);
  void reconcile();
  // These two need the lock.
  void mark_everything();
  void add_steps(const Due& due, std::vector<Key>& keys, std::vector<CloudStep>& steps) const;

  Writer* writer_;
  std::function<bool()> may_write_;
  Metrics::Gauge unsettled_;

  mutable std::mutex mutex_;
  std::map<std::string, ClusterNode> nodes_;
  std::map<Uuid, Pod> pods_;  // Bound, and not ended.
  bool has_nodes_ = false;
  bool has_pods_ = false;
  bool is_sweep_due_ = true;
  Due due_;

  // The ticker's own.
  Reconciler reconciler_{*writer_, "kubernetes", may_write_};
  std::set<Key> failures_;
  Stopwatch since_retry_;
  Stopwatch since_sweep_;
  Ticker ticker_;
};

}  // namespace berth::kubernetes
