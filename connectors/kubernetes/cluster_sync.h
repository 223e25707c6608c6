// Keeps the ledger true to a Kubernetes cluster, and evicts pods for the rescheduler, as [kubernetes] says.
#pragma once

#include "service/service.h"

namespace berth::kubernetes {

// With no cluster in the configuration it does nothing. The service must outlive it.
class ClusterSync {
 public:
  // It works only while `is_leader`, which any thread may call, and starts from a fresh list each time that turns true.
  // Throws Error if the credentials cannot be read.
  ClusterSync(Service& service, std::function<bool()> is_leader);
  ~ClusterSync();

  // Call it after a reload.
  void reconfigure();

 private:
  struct Session;

  void supervise();

  Service* service_;
  std::function<bool()> is_leader_;
  std::unique_ptr<Session> session_;  // The ticker's own.
  Ticker ticker_;
};

}  // namespace berth::kubernetes
