// Feeds the service with history and new samples from Prometheus, as [telemetry] says.
#pragma once

#include "service/service.h"

namespace berth::prom {

// It has a thread only while a URL is set, and reads only on the leader. The service must outlive it.
class Connector {
 public:
  explicit Connector(Service& service);
  ~Connector();

  // Takes up the service's configuration, if that has changed. For the thread that owns the connector.
  void reconfigure();

 private:
  class Session;

  Service* service_;
  std::unique_ptr<Session> session_;
};

}  // namespace berth::prom
