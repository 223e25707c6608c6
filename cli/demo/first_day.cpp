// An operator's first day, through the real API: the fleet and its history go in, and slowdowns and a plan come out.
#include "api/application.h"
#include "cli/commands.h"
#include "cli/demo/demo.h"
#include "cli/demo/dense_fleet.h"
#include "http/client.h"

namespace berth::cli {
namespace {

constexpr std::size_t kMovesShown = 5;

Json call_demo(http::Client& client, const char* method, const std::string& target, std::string body = {}) {
  const Response response = client.send({.method = method, .target = target, .body = std::move(body)});
  if (response.status / 100 != 2) fail(Fault::kUnavailable, "{} {} gave {}", method, target, response.body);
  return Json::parse(response.body);
}

// A bar for each hour of the day, up to the host's cores.
std::string day_in_bars(const Json& by_hour, double cores) {
  constexpr std::array<std::string_view, 8> kBars{"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  std::string bars;
  for (const Json& hour : by_hour.items())
    bars += kBars[static_cast<std::size_t>(std::min(hour.number() / cores, 1.0) * 7)];
  return bars;
}

void print_hosts(http::Client& client) {
  fmt::print("{:<8}{:>4}  {:<26}{:>10}{:>8}  {:<8}{:>15}{:>8}\n", "", "VMs", "demand, 0 to 24 h UTC", "peak cores",
             "memory", "scarcest", "mean slowdown", "worst");
  const Json overview = call_demo(client, "GET", "/v1/overview");
  for (const Json& host : overview["nodes"].items()) {
    const std::string path = "/v1/nodes/" + host["name"].text();
    const double cores = call_demo(client, "GET", path)["resources"]["VCPU"]["total"].number();
    const Json demand = call_demo(client, "GET", path + "/demand");
    fmt::print("{:<8}{:>4}  {}  {:>4.0f} of {:.0f}{:>7.0f}%  {:<8}{:>15.2f}{:>8.2f}\n", host["name"].text(),
               host["workloads"].integer(), day_in_bars(demand["by_hour"], cores), demand["cores"]["peak"].number(),
               cores, 100 * host["memory"].number(), host["scarcest"].text(), host["mean_slowdown"].number(),
               host["worst_slowdown"].number());
  }
}

}  // namespace

std::int64_t load_dense_fleet(const std::string& url) {
  http::Client client(url);
  DenseFleetFiles files = make_dense_fleet();
  call_demo(client, "POST", "/v1/nodes", std::move(files.hosts));
  call_demo(client, "POST", "/v1/workloads", std::move(files.vms));
  return call_demo(client, "POST", "/v1/telemetry?wait=true", std::move(files.history))["accepted"].integer();
}

void print_first_day(Config config) {
  config.server.listen = {"127.0.0.1", 0};
  Service service(config, open_store(":memory:"));
  Application application(service);
  http::Server server(server_options(config.server), application);
  http::Client client(server_url(config.server, server.port()));
  fmt::print("A made-up fleet of dense hosts. Its VMs have no classes, only a week of history: {} samples.\n\n",
             load_dense_fleet(server_url(config.server, server.port())));
  print_hosts(client);

  const Json plan = call_demo(client, "POST", "/v1/plans", "{}");
  const auto& moves = plan["moves"].items();
  fmt::print("\nA plan of {} moves takes the mean slowdown from {:.3f} to {:.3f}. It begins:\n", moves.size(),
             plan["before"].number(), plan["after"].number());
  for (const Json& move : std::span(moves).first(std::min(moves.size(), kMovesShown)))
    fmt::print("  {} from {} to {}. {}\n", move["workload"].text(), move["from"].text(), move["to"].text(),
               move["reason"].text());
  call_demo(client, "POST", "/v1/plans/" + plan["id"].text() + "/apply", "{}");
  fmt::print("\nAfter the moves:\n");
  print_hosts(client);
  fmt::print("\n");
  server.stop();
}

}  // namespace berth::cli
