#include "service/config/prometheus.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/text.h"

namespace berth {
namespace {

constexpr double kMostHistoryDays = 35;

// These go into queries, so nothing but a label's name may pass.
bool is_prometheus_label(std::string_view name) {
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name.front())) == 0 &&
         std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; });
}

std::vector<std::string> read_naming_labels(Options& options, std::string_view key) {
  std::vector<std::string> labels = options.list(key);
  for (const std::string& label : labels) {
    if (!std::ranges::all_of(split(label, '/'), is_prometheus_label)) {
      options.reject(key,
                     fmt::format("{} is not a label's name, such as instance_name or namespace/pod", quote(label)));
    }
  }
  return labels;
}

void fill_placeholder(std::string& text, std::string_view placeholder, std::string_view value) {
  for (auto at = text.find(placeholder); at != std::string::npos; at = text.find(placeholder, at + value.size())) {
    text.replace(at, placeholder.size(), value);
  }
}

// Empty if it is switched off. An override is taken as written, since a '#' or ';' may be part of a label's value.
std::string read_query_text(Options& options, const std::string& name, const std::string& ready) {
  const std::string key = "prometheus_query." + name;
  if (!options.has(key)) return ready;
  if (options.text(key).empty()) options.reject(key, "it is empty; write off to switch the query off");
  return equal_ignoring_case(options.text(key), "off") ? "" : options.verbatim(key);
}

void adjust_exporter(Options& options, PrometheusExporter& exporter) {
  const auto chosen =
      read_naming_labels(options, exporter.describes_nodes ? "prometheus_node_label" : "prometheus_workload_label");
  if (!chosen.empty()) {
    exporter.labels = chosen;
    exporter.local_label.clear();
  }
  const std::string grouping = join(split_list(join(chosen), ",/"));
  const std::string range = fmt::format("{}s", options.integer("prometheus_rate_window", {300, 1, 3600}));
  const auto settle = [&](const std::string& name, std::string& text) {
    text = read_query_text(options, name, text);
    fill_placeholder(text, "$labels", grouping);
    fill_placeholder(text, "$range", range);
  };
  settle(exporter.name + "_names", exporter.names_query);
  for (PrometheusQuery& query : exporter.queries) {
    settle(query.name, query.text);
    const std::string key = "prometheus_unit." + query.name;
    const std::string_view amount = query.metric == PrometheusQuery::Metric::kMemory ? "bytes" : "cores";
    if (query.is_of_the_ledgers_size() && options.has(key))
      query.is_per_cent = options.choice(key, {amount, "percent"}) == "percent";
  }
  std::erase_if(exporter.queries, [](const PrometheusQuery& query) { return query.text.empty(); });
}

std::vector<PrometheusExporter> read_exporters(Options& options) {
  std::vector<PrometheusExporter> exporters = ready_prometheus_exporters();
  std::vector<std::string> known;
  for (PrometheusExporter& exporter : exporters) {
    known.push_back(exporter.name);
    adjust_exporter(options, exporter);
  }
  const auto wanted = split_list(lower(options.text("prometheus_exporters", join(known))), ", \n");
  for (const std::string& name : wanted) {
    if (std::ranges::count(known, name) > 0) continue;
    options.reject("prometheus_exporters",
                   fmt::format("there is no exporter {}{}", quote(name), suggestion(name, known)));
  }
  std::erase_if(exporters, [&](const PrometheusExporter& exporter) {
    return exporter.queries.empty() || std::ranges::count(wanted, exporter.name) == 0;
  });
  if (exporters.empty()) options.reject("prometheus_exporters", "no query is left; remove prometheus_url instead");
  return exporters;
}

// No message repeats a value, which may be a secret in the wrong place.
void check_prometheus_access(Options& options, const PrometheusConfig& config) {
  if (!config.url.empty() && !config.url.starts_with("http://") && !config.url.starts_with("https://")) {
    options.reject("prometheus_url", "it must start with http:// or https://");
  }
  if (config.url.find_first_of("@?#") != std::string::npos) {
    options.reject("prometheus_url",
                   "it may hold no password and no query; see prometheus_username and prometheus_token");
  }
  if (printable(config.tenant) != config.tenant) options.reject("prometheus_tenant", "it must be one line of text");
  constexpr std::string_view kOneWay =
      "give only one of prometheus_token, prometheus_token_file and prometheus_username";
  if (!config.token.empty() && !config.token_file.empty()) options.reject("prometheus_token_file", kOneWay);
  if (!config.username.empty() && !(config.token + config.token_file).empty())
    options.reject("prometheus_username", kOneWay);
  if (!config.password.empty() && config.username.empty())
    options.reject("prometheus_password", "it needs a prometheus_username");
  for (const auto* key : {"prometheus_token_file", "prometheus_ca_file"}) {
    try {
      if (!options.text(key).empty()) read_file(options.text(key));
    } catch (const Error&) {
      options.reject(key, "the file cannot be read");
    }
  }
}

}  // namespace

PrometheusConfig read_prometheus(Options& telemetry) {
  const PrometheusConfig defaults;
  PrometheusConfig config{
      .url = telemetry.text("prometheus_url"),
      .token = telemetry.secret("prometheus_token"),
      .token_file = telemetry.text("prometheus_token_file"),
      .username = telemetry.text("prometheus_username"),
      .password = telemetry.secret("prometheus_password"),
      .ca_file = telemetry.text("prometheus_ca_file"),
      .tenant = telemetry.text("prometheus_tenant"),
      .history_days = telemetry.integer("prometheus_history_days",
                                        {static_cast<double>(defaults.history_days), 0, kMostHistoryDays}),
      .timeout_seconds = telemetry.number("prometheus_timeout", {defaults.timeout_seconds, 0.01, 3600}),
      .retry_seconds = telemetry.number("prometheus_retry", {defaults.retry_seconds, 0.01, 3600}),
      .newcomer_pause_seconds =
          telemetry.number("prometheus_newcomer_pause", {defaults.newcomer_pause_seconds, 0.01, 86'400}),
      .exporters = read_exporters(telemetry)};
  check_prometheus_access(telemetry, config);
  return config;
}

}  // namespace berth
