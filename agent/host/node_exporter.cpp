#include <fnmatch.h>
#include <unistd.h>

#include "agent/host/host_probe.h"
#include "base/text.h"

namespace berth::agent {
namespace {

// A line of Prometheus's text format: name{label="text",...} value [time].
struct Exposed {
  std::string_view name;
  std::string_view labels;
  double value = kMissing;

  explicit Exposed(std::string_view line) : name(line.substr(0, line.find_first_of("{ "))) {
    const auto brace = line.rfind('}');
    const auto end = brace == std::string_view::npos ? name.size() : std::max(brace + 1, name.size());
    labels = line.substr(name.size(), end - name.size());
    if (const auto rest = words(line.substr(end)); !rest.empty()) value = parse_number(rest[0]).value_or(kMissing);
  }

  [[nodiscard]] std::string_view label(const std::string& key) const {
    for (const char before : {'{', ','}) {
      const auto at = labels.find(before + key + "=\"");
      if (at == std::string_view::npos) continue;
      const std::string_view text = labels.substr(at + key.size() + 3);
      return text.substr(0, text.find('"'));
    }
    return {};
  }
};

void take_cpu_time(const Exposed& line, HostCounters& host) {
  const std::string_view mode = line.label("mode");
  add_to(host.all_cpu_seconds, line.value);
  if (mode == "idle") add_to(host.cpus, 1);
  if (mode == "softirq") add_to(host.softirq_seconds, line.value);
  if (mode != "idle" && mode != "iowait") add_to(host.own.cpu_seconds, line.value);
}

void take_disk(const Exposed& line, HostCounters& host) {
  const std::string_view device = line.label("device");
  if (!is_real_disk(device)) return;
  if (line.name == "node_disk_io_time_seconds_total") host.disk_busy_seconds.emplace(device, line.value);
  if (line.name == "node_disk_read_bytes_total" || line.name == "node_disk_written_bytes_total") {
    add_to(host.own.disk_bytes, line.value);
  }
}

// The exporter does not say which interfaces are hardware, so their names must.
void take_network(const Exposed& line, HostCounters& host) {
  const std::string_view device = line.label("device");
  const bool is_link = device.starts_with("en") || device.starts_with("eth") || device.starts_with("em") ||
                       device.starts_with("ib") || device.starts_with("wl");
  const bool is_function = fnmatch("en*[0-9]v[0-9]*", std::string(device).c_str(), 0) == 0;
  if (!is_link || is_function || device.find('.') != std::string_view::npos) return;
  if (line.name == "node_network_receive_bytes_total") add_to(host.own.network.bytes_in, line.value);
  if (line.name == "node_network_transmit_bytes_total") add_to(host.own.network.bytes_out, line.value);
  if (line.name.ends_with("_packets_total")) add_to(host.own.network.packets, line.value);
  if (line.name == "node_network_speed_bytes" && line.value > 0) add_to(host.link_bytes_per_second, line.value);
}

}  // namespace

HostCounters parse_node_exporter(std::string_view text) {
  HostCounters host;
  double available_bytes = kMissing;
  for (const std::string_view written : split(text, '\n')) {
    if (!written.starts_with("node_")) continue;
    const Exposed line(trim(written));
    if (line.name == "node_cpu_seconds_total") take_cpu_time(line, host);
    if (line.name == "node_memory_MemTotal_bytes") host.memory_bytes = line.value;
    if (line.name == "node_memory_MemAvailable_bytes") available_bytes = line.value;
    if (line.name == "node_vmstat_pswpin")
      host.swapped_in_bytes = line.value * static_cast<double>(sysconf(_SC_PAGESIZE));
    if (line.name == "node_schedstat_waiting_seconds_total") add_to(host.own.run_delay_seconds, line.value);
    if (line.name.starts_with("node_disk_")) take_disk(line, host);
    if (line.name.starts_with("node_network_")) take_network(line, host);
    if (!line.name.starts_with("node_pressure_")) continue;
    for (std::size_t at = 0; at < kStalledOn.size(); ++at) {
      if (line.name == "node_pressure_" + std::string(kStalledOn[at]) + "_waiting_seconds_total") {
        host.own.stall_seconds[at] = line.value;
      }
    }
  }
  host.own.memory_used_bytes = host.memory_bytes - available_bytes;
  return host;
}

}  // namespace berth::agent
