// Keeps the ledger true to a Kubernetes cluster, as [kubernetes] says.
#pragma once

#include "connectors/kubernetes/mirror.h"
#include "service/jobs/job.h"

namespace berth::kubernetes {

// It starts from a fresh list each time that this replica becomes the leader. Safe on any thread.
class ClusterSync {
 public:
  // Throws Error if the credentials cannot be read.
  explicit ClusterSync(JobContext context);

  void reconfigure();
  // Null until the cluster has been listed.
  [[nodiscard]] std::shared_ptr<const Mirror> mirror() const;

 private:
  struct Session;

  [[nodiscard]] ClusterSource source() const { return context_.config()->of<KubernetesConfig>().source; }
  void supervise();

  JobContext context_;
  mutable std::mutex mutex_;
  std::shared_ptr<Session> session_;
  Ticker ticker_{"Kubernetes sync", std::chrono::milliseconds(250), [this] { supervise(); }, Ticker::Start::kLater};
};

}  // namespace berth::kubernetes
