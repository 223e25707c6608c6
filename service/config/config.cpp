#include "service/config/config.h"

#include <thread>

#include "base/text.h"
#include "core/registry.h"
#include "service/config/chains.h"

namespace berth {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kFiltersOfHardRules{
    {{"resource_fit", "uses disabled nodes too"},
     {"traits", "ignores required and forbidden traits"},
     {"zone", "ignores a workload's zone"},
     {"affinity", "ignores groups"},
     {"tenant_isolation", "puts any project on nodes that are reserved for others"}}};

// Puts the file and line before what `parse` has to say about a key's value.
template <typename Parse>
auto parse_option(Options& options, std::string_view key, const Parse& parse) {
  try {
    return parse();
  } catch (const Error& error) {
    options.reject(key, error.what(), error.cause());
  }
}

ServerConfig read_server(Options& api) {
  constexpr double kDay = 86'400;
  const double cores = std::max(std::thread::hardware_concurrency(), 1U);
  ServerConfig server{
      .listen = parse_option(api, "listen", [&] { return parse_endpoint(api.text("listen", "127.0.0.1:8778")); }),
      .threads = static_cast<unsigned>(api.integer("threads", {std::min(cores, 64.0), 1, 1024})),
      .max_connections = static_cast<std::size_t>(api.integer("max_connections", {10'000, 1, 1e6})),
      .idle_timeout_seconds = api.number("idle_timeout", {75, 0.01, kDay}),
      .request_timeout_seconds = api.number("request_timeout", {30, 0.01, kDay}),
      .tls_certificate = api.text("tls_certificate"),
      .tls_key = api.text("tls_key"),
      .tls_client_ca = api.text("tls_client_ca")};
  if (!server.tls_certificate.empty() && server.tls_key.empty()) api.reject("tls_certificate", "it needs a tls_key");
  for (const auto* key : {"tls_certificate", "tls_key", "tls_client_ca"}) {
    if (api.text(key).empty()) continue;
    if (server.tls_certificate.empty()) api.reject(key, "it needs a tls_certificate");
    parse_option(api, key, [&] { read_file(api.text(key)); });
  }
  return server;
}

Networks read_networks(Options& api, std::string_view key, const std::vector<std::string>& fallback = {}) {
  const auto entries = api.has(key) ? api.list(key) : fallback;
  return parse_option(api, key, [&] { return Networks(entries); });
}

RateLimit read_rate_limit(Options& api) {
  const double per_second = api.number("rate_limit", {2000, 0, 1e9});
  return {per_second, api.number("rate_limit_burst", {std::max(10 * per_second, 1.0), 1, 1e10}),
          read_networks(api, "rate_limit_exempt", {"127.0.0.0/8", "::1"})};
}

// nova.conf has a [scheduler] section too. Asking for its keys keeps them from counting as mistakes.
Options& without_novas_keys(Options& scheduler) {
  for (const auto* key : {"max_attempts", "workers", "discover_hosts_in_cells_interval", "max_placement_results",
                          "query_placement_for_routed_network_aggregates", "query_placement_for_availability_zone",
                          "query_placement_for_image_type_support", "limit_tenants_to_placement_aggregate",
                          "placement_aggregate_required_for_tenants", "enable_isolated_aggregate_filtering",
                          "image_metadata_prefilter"}) {
    scheduler.has(key);
  }
  return scheduler;
}

LogLevel read_log_level(Options& api) {
  const auto level = api.choice("log_level", {"info", "warning", "error"});
  if (level == "info") return LogLevel::kInfo;
  return level == "warning" ? LogLevel::kWarning : LogLevel::kError;
}

}  // namespace

Endpoint parse_endpoint(std::string_view text) {
  const auto colon = text.rfind(':');
  const std::int64_t port = colon == std::string_view::npos ? -1 : parse_integer(text.substr(colon + 1)).value_or(-1);
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (host.empty() || !std::in_range<std::uint16_t>(port)) {
    invalid("{} is not HOST:PORT, such as 127.0.0.1:8778", quote(text));
  }
  return {std::string(host), static_cast<std::uint16_t>(port)};
}

const void* Config::find(const std::type_info& type) const {
  const auto among = [&](const auto&... sections) {
    const void* found = nullptr;
    ((found = typeid(sections) == type ? &sections : found), ...);
    if (found == nullptr) throw std::logic_error("no such section");
    return found;
  };
  return among(chains, scheduler, telemetry, moves, capacity, rebalancer, rescheduler, prometheus, kubernetes,
               placement, nova, mirror, executor);
}

Config read_config(Settings settings) {
  Options& plugins = settings.own("plugins");
  for (const auto& path : plugins.list("libraries")) {
    parse_option(plugins, "libraries", [&] { load_plugin_library(path); });
  }
  Options& storage = settings.own("storage");
  Config config;
  config.server = read_server(settings.own("api"));
  config.log_level = read_log_level(settings.own("api"));
  config.auth = read_auth(settings);
  config.placement = read_placement(settings);
  config.cors = read_cors(settings);
  config.scheduler = read_scheduler(without_novas_keys(settings.own("scheduler")));
  config.moves = read_moves(settings.own("moves"));
  config.capacity = read_capacity(settings.own("capacity"), settings.own("events"));
  config.rebalancer = read_rebalancer(settings.own("rebalancer"));
  config.rescheduler = read_rescheduler(settings.own("rescheduler"));
  config.telemetry = read_telemetry(settings.own("telemetry"));
  config.prometheus = read_prometheus(settings.own("telemetry"));
  config.shadow = read_shadow(settings);
  config.kubernetes = read_kubernetes(settings.own("kubernetes"));
  config.nova = read_nova(settings);
  config.mirror = read_mirror(settings, config.nova);
  config.executor = read_executor(settings.own("executor"));
  if (config.mirror.is_on() && !config.shadow.url.empty())
    settings.own("mirror").reject("placement_url",
                                  "berth either mirrors a Placement or shadows it, so remove [shadow]");
  config.rate_limit = read_rate_limit(settings.own("api"));
  config.external_clients = read_networks(settings.own("api"), "external_clients");
  config.database = storage.text("db", "berth.db");
  config.write_queue_limit = static_cast<std::size_t>(storage.integer("write_queue_limit", {8192, 1, 1e7}));
  config.chains = read_chains(settings);
  config.scheduler.server_threads = config.server.threads;
  if (config.database.empty()) storage.reject("db", "it is empty");
  parse_option(settings.own("rebalancer"), "chain", [&] { return config.chain(config.rebalancer.chain).name; });
  settings.reject_unknown();
  config.ignored_sections = settings.ignored();
  config.warnings = settings.misspelt();
  if (config.executor.is_on() && !config.nova.login && !config.kubernetes.source.is_set())
    config.warnings.emplace_back("the executor has no driver, for which it needs [nova] or [kubernetes]");
  for (const auto& [name, chain] : config.chains) {
    for (const auto& [filter, consequence] : kFiltersOfHardRules) {
      if (std::ranges::count(chain->filters, filter, &Chain::FilterStep::name) == 0)
        config.warnings.push_back(
            fmt::format("the chain {} lacks the filter {}, so it {}", quote(name), filter, consequence));
    }
  }
  return config;
}

Config read_config_files(const std::vector<std::string>& paths) {
  Settings settings;
  for (const auto& path : paths) settings.add_file(path);
  return read_config(std::move(settings));
}

}  // namespace berth
