// Holds the cluster as last seen, and brings the ledger into line with it.
#pragma once

#include <map>

#include "base/clock.h"
#include "base/ticker.h"
#include "connectors/kubernetes/follower.h"
#include "service/kubernetes/objects.h"
#include "service/ledger/writer.h"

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
  struct Step {
    std::variant<std::string, Uuid> key;  // A node's name or a pod's UID.
    std::string subject;
    Writer::Job job;
    std::string failure;
  };

  void take_node(const Json& object, bool is_gone);
  void take_pod(const Json& object, bool is_gone);
  void reconcile();
  // These two need the lock.
  void mark_everything();
  [[nodiscard]] std::vector<Step> steps_for(const Due& due) const;
  void note_outcome(const Step& step);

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
  std::map<std::variant<std::string, Uuid>, std::string> failures_;
  Stopwatch since_retry_;
  Stopwatch since_sweep_;
  Ticker ticker_;
};

}  // namespace berth::kubernetes
