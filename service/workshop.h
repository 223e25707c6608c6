// What the service's background jobs work with. All of it outlives them.
#pragma once

#include "service/config/config.h"
#include "service/replicas.h"
#include "service/writer.h"

namespace berth {

class Rebalancer;
class TelemetryStore;

struct Workshop {
  Writer* writer = nullptr;
  Metrics* metrics = nullptr;
  TelemetryStore* telemetry = nullptr;
  Rebalancer* rebalancer = nullptr;
  std::function<std::shared_ptr<const Config>()> config;
  Replicas* replicas = nullptr;
};

}  // namespace berth
