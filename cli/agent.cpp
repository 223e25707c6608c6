#include "cli/agent.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "agent/host/libvirt.h"
#include "agent/reporting/messages.h"
#include "agent/reporting/reporter.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/advice.h"
#include "cli/signals.h"
#include "http/client.h"
#include "http/url.h"
#include "service/input/names.h"

namespace berth::cli {
namespace {

// The file is read for each request, so that a token can be replaced under a running agent.
std::string agent_token(const AgentOptions& options) {
  const char* inherited = std::getenv("BERTH_TOKEN");
  std::string text = options.token.empty() && inherited != nullptr ? inherited : options.token;
  if (!options.token_file.empty()) text = read_file(options.token_file);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  const std::string_view token = trim(text);
  if (std::ranges::any_of(token, [](unsigned char c) { return c <= ' ' || c > '~'; }) ||
      (token.empty() && !options.token_file.empty())) {
    invalid("{} must hold the token alone, on one line",
            options.token_file.empty() ? "--token or BERTH_TOKEN" : quote(options.token_file));
  }
  return std::string(token);
}

std::string agent_node_name(const AgentOptions& options) {
  std::string name = options.node.empty() ? agent::host_name(options.root) : options.node;
  check_name(name, "--node");
  return name;
}

// Gives nothing while the exporter is away, which makes the node's metrics missing.
class Scraper {
 public:
  explicit Scraper(std::string url) {
    if (url.ends_with("/metrics")) url.resize(url.rfind('/'));
    client_ = std::make_shared<http::Client>(url, http::ClientOptions{.timeout = std::chrono::seconds(2)});
  }

  std::string operator()() {
    try {
      http::Response response = client_->send({"GET", target_});
      // It refuses to be asked for a collector that is turned off.
      if (response.status == 400) response = client_->send({"GET", target_ = "/metrics"});
      if (response.status != 200) fail(Fault::kUnavailable, "it answered {}", response.status);
      is_away_ = false;
      return std::move(response.body);
    } catch (const Error& error) {
      if (!std::exchange(is_away_, true)) log(LogLevel::kWarning, "cannot read node-exporter: {}", error.what());
      return {};
    }
  }

 private:
  std::shared_ptr<http::Client> client_;
  std::string target_ =
      "/metrics?collect%5B%5D=cpu&collect%5B%5D=meminfo&collect%5B%5D=diskstats&collect%5B%5D=netdev"
      "&collect%5B%5D=netclass&collect%5B%5D=pressure&collect%5B%5D=schedstat";
  bool is_away_ = false;
};

std::set<int> node_cpus(std::string_view list) {
  std::set<int> cpus;
  for (const std::string& range : split_list(list, ", ")) {
    const std::vector<int> listed = agent::cpu_list(range);
    const auto ends = split(range, '-');
    if (ends.size() > 2 || !parse_integer(ends.front()) || !parse_integer(ends.back()) || listed.empty())
      invalid("--cpus: {} is not a list such as 4-15,20", quote(list));
    cpus.insert(listed.begin(), listed.end());
  }
  return cpus;
}

agent::SamplerOptions sampler_options(const AgentOptions& options) {
  const auto finds = [&](std::string_view kind) {
    return options.discover.empty() ? options.cgroups.empty() : std::ranges::count(options.discover, kind) > 0;
  };
  agent::SamplerOptions result{.root = options.root, .wanted = {finds("libvirt"), finds("pods"), finds("scopes")}};
  for (const std::string& text : options.cgroups) result.wanted.named.push_back(agent::NamedCgroup::parse(text));
  result.cpus = node_cpus(options.cpus);
  agent::Scales& scales = result.scales;
  scales = {options.scale_cpus.value_or(scales.cpus), options.link_megabits.value_or(scales.link_megabits),
            options.memory_gigabytes_per_second.value_or(scales.memory_gigabytes_per_second),
            options.disk_megabytes_per_second.value_or(scales.disk_megabytes_per_second)};
  result.makes_resctrl_groups = !options.no_resctrl_groups && !options.dry_run && !options.once;
  result.perf_reads = options.perf_reads.value_or(result.perf_reads);
  if (!options.node_exporter.empty()) result.scrape = Scraper(options.node_exporter);
  return result;
}

agent::ReporterOptions reporter_options(const AgentOptions& options, const std::string& node) {
  agent_token(options);  // A bad one stops the start.
  const auto client = std::make_shared<http::Client>(
      options.url, http::ClientOptions{.timeout = std::chrono::seconds(5), .ca_file = options.ca_file});
  const auto route = [&](const std::string& method, const std::string& target) {
    return [&options, client, method, target](std::string body) {
      http::Request request{method, target, {{"content-type", "application/json"}}, std::move(body)};
      if (const auto token = agent_token(options); !token.empty()) request.headers.emplace_back("x-auth-token", token);
      http::Response response = client->send(request);
      return agent::Answer{response.status, std::move(response.body)};
    };
  };
  return {.put_registration = route("PUT", "/v1/agents/" + percent_encode(node)),
          .post_telemetry = route("POST", "/v1/telemetry"),
          .log = [](const std::string& line) { write_log(LogLevel::kInfo, line); },
          .describe = with_advice,
          .node = node,
          .create_node = !options.keep_node_out && !agent::is_nova_host(options.root),
          .create_workloads = options.register_workloads,
          .buffer_bytes = static_cast<std::size_t>(options.buffer_mb * (1 << 20)),
          .first_pause_seconds = std::min(options.interval_seconds, 1.0)};
}

// The processor's counters take eight descriptors for each workload and CPU.
void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void print_samples(const std::string& samples) {
  if (std::puts(agent::telemetry_body(samples).c_str()) < 0 || std::fflush(stdout) != 0) {
    fail(Fault::kUnavailable, "cannot write to standard output");
  }
}

}  // namespace

int run_agent(const AgentOptions& options) {
  const Signals signals;
  raise_descriptor_limit();
  const std::string node = agent_node_name(options);
  agent::Sampler sampler(sampler_options(options));
  std::optional<agent::Reporter> reporter;
  if (!options.dry_run && !options.once) reporter.emplace(reporter_options(options, node));

  const std::size_t rounds = options.once ? 1 : options.rounds;
  std::optional<std::size_t> described;  // How many samples a round had when the log last said what is missing.
  double due = steady_seconds();
  for (std::size_t round = 0;; ++round) {
    const double time = precise_unix_time();
    const auto samples = sampler.round(steady_seconds(), reporter ? reporter->ledger_sizes() : agent::LedgerSizes());
    if (!samples.empty() && std::exchange(described, samples.size()) != samples.size()) {
      log(LogLevel::kInfo, "watching {} workloads", samples.size() - 1);
      for (const std::string& line : agent::missing_sources(samples)) write_log(LogLevel::kInfo, line);
    }
    std::string text = agent::render_samples(reporter ? reporter->node() : node, time, samples);
    if (reporter) {
      reporter->submit(sampler.census(), std::move(text));
    } else if (!samples.empty()) {
      print_samples(text);
    }
    if (rounds > 0 && round == rounds) break;
    // After a stall it goes on from now: a burst of short intervals would be noise.
    due = std::max(due + options.interval_seconds, steady_seconds() + (options.interval_seconds / 2));
    if (signals.arrives_within(due - steady_seconds())) break;
  }
  const std::string trouble = reporter ? reporter->finish() : "";
  if (trouble.empty()) return 0;
  log(LogLevel::kWarning, "stopped with samples unsent: {}", trouble);
  return rounds > 0 ? 1 : 0;
}

}  // namespace berth::cli
