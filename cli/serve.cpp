#include "api/application.h"
#include "base/secrecy.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/signals.h"
#include "connectors/keystone/client.h"
#include "connectors/placement/shadow.h"
#include "service/jobs/followers.h"

namespace berth::cli {
namespace {

void check_exposure(const Config& config) {
  if (config.auth.strategy == AuthStrategy::kNone && !http::is_loopback(config.server.listen.host)) {
    invalid("auth_strategy = none serves loopback only, and {} is not; set auth_strategy = token in [api]",
            quote(config.server.listen.host));
  }
}

void log_doubts(const Config& config) {
  for (const std::string& warning : config.warnings) log(LogLevel::kWarning, "{}", warning);
  if (!config.ignored_sections.empty())
    log(LogLevel::kInfo, "ignoring other programs' sections: {}", join(config.ignored_sections));
}

void reload(Service& service, const Sources& sources) {
  const auto count = [&](const char* result) {
    service.metrics().counter("config_reloads_total", "Reloads of the configuration.", {{"result", result}}).add();
  };
  try {
    Config config = load_config(sources);
    const auto running = service.config();
    set_log_level(config.log_level);
    log_doubts(config);
    if (config.server != running->server || config.database != running->database ||
        config.write_queue_limit != running->write_queue_limit) {
      log(LogLevel::kWarning, "changes to the listener, TLS and [storage] take effect at the next start");
    }
    config.server = running->server;
    config.database = running->database;
    check_exposure(config);
    service.reconfigure(std::move(config));
    count("ok");
    log(LogLevel::kInfo, "reloaded the configuration");
  } catch (const std::exception& error) {
    count("failed");
    log(LogLevel::kError, "the configuration in force stays: {}", without_declared_secrets(error.what()));
  }
}

transfer::Shadow::Routes shadowed_routes(Application& application) {
  return {.application = &application,
          .is_placements = std::bind_front(&Application::is_placements, &application),
          .rehearse = std::bind_front(&Application::rehearse, &application),
          .unavailable = [](const std::string& detail) {
            return problem_response({503, detail}, "req-" + Uuid::random().text());
          }};
}

}  // namespace

http::ServerOptions server_options(const ServerConfig& server) {
  const auto milliseconds = [](double seconds) {
    return std::chrono::milliseconds(static_cast<std::int64_t>(seconds * 1000));
  };
  return {.host = server.listen.host,
          .port = server.listen.port,
          .threads = server.threads,
          .max_connections = server.max_connections,
          .idle_timeout = milliseconds(server.idle_timeout_seconds),
          .request_timeout = milliseconds(server.request_timeout_seconds),
          .tls_certificate = server.tls_certificate,
          .tls_key = server.tls_key,
          .tls_client_ca = server.tls_client_ca};
}

std::string server_url(const ServerConfig& server, std::uint16_t port) {
  const std::string& host = server.listen.host;
  return fmt::format("{}://{}:{}", server.tls_certificate.empty() ? "http" : "https",
                     host.find(':') == std::string::npos ? host : '[' + host + ']', port);
}

Config load_config(const Sources& sources) {
  Config config = read_config_files(sources.config_files);
  if (!sources.listen.empty()) config.server.listen = parse_endpoint(sources.listen);
  if (!sources.database.empty()) config.database = sources.database;
  describe_database(config.database);  // It refuses a malformed URL.
  check_exposure(config);
  return config;
}

int serve(const Sources& sources) {
  const Signals signals;
  const Config config = load_config(sources);
  set_log_level(config.log_level);
  log_doubts(config);
  if (config.auth.strategy == AuthStrategy::kNoAuth2 && !http::is_loopback(config.server.listen.host)) {
    log(LogLevel::kWarning, "auth_strategy = noauth2 lets whoever can connect be an administrator");
  }
  Service service(config, open_store(config.database));
  Application application(service, connect_to_keystone);
  transfer::Shadow shadow(service, shadowed_routes(application));
  http::Server server(server_options(config.server), shadow);
  log(LogLevel::kInfo, "berth {} is listening on {}", kVersion, server_url(config.server, server.port()));
  while (signals.wait() == SIGHUP) reload(service, sources);
  log(LogLevel::kInfo, "stopping");
  service.job<FeedFollowers>().dismiss();
  server.stop();
  return 0;
}

}  // namespace berth::cli
