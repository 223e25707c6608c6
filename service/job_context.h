// What the service's background jobs work with. All of it outlives them.
#pragma once

#include "service/config/config.h"
#include "service/ledger/replicas.h"
#include "service/ledger/writer.h"

namespace berth {

class Rebalancer;
class TelemetryStore;

struct JobContext {
  Writer* writer = nullptr;
  Metrics* metrics = nullptr;
  TelemetryStore* telemetry = nullptr;
  Rebalancer* rebalancer = nullptr;
  std::function<std::shared_ptr<const Config>()> config;
  Replicas* replicas = nullptr;
};

}  // namespace berth
