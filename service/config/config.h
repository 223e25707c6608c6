// Everything that the configuration files decide. It is immutable; a reload makes a new one.
#pragma once

#include <string>
#include <vector>

#include "base/log.h"
#include "service/auth/config.h"
#include "service/boost/config.h"
#include "service/capacity/config.h"
#include "service/cloud/config.h"
#include "service/config/networks.h"
#include "service/config/prometheus.h"
#include "service/config/shadow.h"
#include "service/kubernetes/config.h"
#include "service/plans/executor_config.h"
#include "service/plans/moves_config.h"
#include "service/plans/rebalancer_config.h"
#include "service/qoe/config.h"
#include "service/scheduler/chain.h"
#include "service/scheduler/placement_config.h"
#include "service/settings/sections.h"
#include "service/settings/settings.h"
#include "service/telemetry/config.h"

namespace berth {

struct Endpoint {
  std::string host;
  std::uint16_t port = 0;

  bool operator==(const Endpoint&) const = default;
};

// HOST:PORT or [IPv6]:PORT. Throws Error.
Endpoint parse_endpoint(std::string_view text);

struct ServerConfig {
  Endpoint listen;
  unsigned threads = 1;
  std::size_t max_connections = 0;
  double idle_timeout_seconds = 0;
  double request_timeout_seconds = 0;
  std::string tls_certificate;
  std::string tls_key;
  std::string tls_client_ca;

  bool operator==(const ServerConfig&) const = default;
};

// For each client.
struct RateLimit {
  double per_second = 0;  // 0 for none.
  double burst = 0;
  Networks exempt;
};

struct Config final : Sections {
  ServerConfig server;
  LogLevel log_level = LogLevel::kInfo;
  AuthConfig auth;
  PlacementConfig placement;
  CorsConfig cors;
  SchedulerConfig scheduler;
  MovesConfig moves;
  CapacityConfig capacity;
  RebalancerConfig rebalancer;
  ReschedulerConfig rescheduler;
  TelemetryConfig telemetry;
  PrometheusConfig prometheus;
  ShadowConfig shadow;
  KubernetesConfig kubernetes;
  NovaConfig nova;
  MirrorConfig mirror;
  ExecutorConfig executor;
  RateLimit rate_limit;
  Networks external_clients;  // They may call the routes that take no token.
  std::string database;
  std::size_t write_queue_limit = 0;
  Chains chains;
  std::vector<std::string> warnings;  // Of what is allowed, but is probably a mistake.
  std::vector<std::string> ignored_sections;

  [[nodiscard]] const Chain& chain(std::string_view name = {}) const { return chains.named(name); }

 private:
  [[nodiscard]] const void* find(const std::type_info& type) const override;
};

// Loads the plugin libraries that it names. Throws Error, naming the file and line.
Config read_config(Settings settings);
Config read_config_files(const std::vector<std::string>& paths);

}  // namespace berth
