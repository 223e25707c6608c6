#include "cli/demo/demo.h"

#include "api/application.h"
#include "cli/commands.h"
#include "cli/demo/dense_fleet.h"
#include "cli/demo/fleet.h"
#include "cli/signals.h"

namespace berth::cli {
namespace {

// The example's workloads change often, and planning for each change would keep a core busy.
constexpr std::string_view kDemoSettings = R"(
[moves]
plan_time_limit = 0.5
[rebalancer]
trigger_spacing = 60
)";

}  // namespace

int demo(const DemoOptions& options) {
  if (!options.print.empty()) {
    const auto [hosts, vms, history] = make_dense_fleet();
    fmt::print("{}", options.print == "hosts" ? hosts : options.print == "vms" ? vms : history);
    return 0;
  }
  set_log_level(LogLevel::kWarning);
  Settings settings;
  settings.add_text(kDemoSettings, "the demo's settings");
  Config config = read_config(std::move(settings));
  if (!options.listen.empty()) config.server.listen = parse_endpoint(options.listen);
  if (!http::is_loopback(config.server.listen.host))
    invalid("--listen: the demo asks for no token, so it serves loopback only; try 127.0.0.1:8778");
  print_first_day(config);
  print_example_layouts();
  if (options.no_serve) return 0;
  std::fflush(stdout);
  const Signals signals;

  Service service(config, open_store(":memory:"));
  Application application(service);
  http::Server server(server_options(config.server), application);
  const std::string url = server_url(config.server, server.port());
  std::optional<DemoFleet> living;
  if (options.nodes > 0) {
    living.emplace(service, url, options.nodes);
  } else {
    load_dense_fleet(url);
    http::Client(url).send({.method = "POST", .target = "/v1/plans", .body = "{}"});
  }
  fmt::print("\n{} Nothing is saved, and Ctrl-C ends it.\nDashboard: {}/ui\n",
             living ? fmt::format("A made-up fleet of {} nodes is running.", options.nodes)
                    : "The dense fleet is served as it was before the moves, with its plan.",
             url);
  std::fflush(stdout);
  while (!signals.arrives_within(DemoFleet::kStepSeconds)) {
    if (living) living->live();
  }
  server.stop();
  return 0;
}

}  // namespace berth::cli
