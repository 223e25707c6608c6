// The ready queries. docs/prometheus.md names the exporters that each serves.
#include <fmt/core.h>

#include "service/config/prometheus.h"

namespace berth {
namespace {

using QueriedMetric = PrometheusQuery::Metric;

// A guest without a balloon driver has these figures as zeros.
std::string guest_memory_per_cent(std::string_view prefix) {
  return fmt::format("100 * (1 - ({0}_memory_stats_usable_bytes > 0) / {0}_memory_stats_available_bytes)", prefix);
}

// By pod, and by container outside Kubernetes. A pod's own cgroup would count its containers again, and so would a
// second job that scrapes the same kubelet.
std::string of_containers(std::string_view before, std::string_view after) {
  return fmt::format(R"((sum by (namespace, pod, $labels) (max by (namespace, pod, container, cpu, $labels) )"
                     R"(({0}{{pod!="", container!="", container!="POD"}}{1})))"
                     R"( or sum by (name, instance, $labels) ({0}{{pod="", name!=""}}{1})))",
                     before, after);
}

std::string rate_of_containers(std::string_view counter) {
  return of_containers(fmt::format("rate({}", counter), "[$range])");
}

// Two counters of bytes, added up over a VM's interfaces or disks.
std::string bytes_of_guests(std::string_view prefix, std::string_view in, std::string_view out) {
  return fmt::format(
      "sum by (instance, domain, uuid, instance_id, instanceId, $labels) (rate({0}_{1}_bytes_total[$range]) + "
      "rate({0}_{2}_bytes_total[$range]))",
      prefix, in, out);
}

// The exporter does not say which devices are hardware, so their names must.
constexpr std::string_view kLinks = R"({device=~"(en|eth|em|ib|wl)[^.]*", device!~"en.*[0-9]v[0-9].*"})";
constexpr std::string_view kDisks = R"({device!~"(loop|ram|zram|dm-|md|drbd|bcache).*"})";

std::string bytes_of_nodes(std::string_view counter, std::string_view devices) {
  return fmt::format("sum without (device) (rate(node_{}_bytes_total{}[$range]))", counter, devices);
}

PrometheusExporter libvirt_exporter() {
  return {.name = "libvirt",
          .labels = {"instance_id", "uuid", "instanceId", "domain"},
          .names_query = "libvirt_domain_openstack_info or libvirt_openstack_domain_info or libvirt_domain_info_meta",
          .queries = {
              {"libvirt_cpu", QueriedMetric::kCpu, false, "rate(libvirt_domain_info_cpu_time_seconds_total[$range])"},
              {"libvirt_cpu_wait", QueriedMetric::kCpuWait, false,
               "sum without (vcpu) (rate(libvirt_domain_vcpu_delay_seconds_total[$range]))"},
              {"libvirt_memory", QueriedMetric::kMemory, true, guest_memory_per_cent("libvirt_domain")},
              {"libvirt_resident", QueriedMetric::kMemory, false, "libvirt_domain_memory_stats_rss_bytes > 0"},
              {"libvirt_network", QueriedMetric::kNetwork, false,
               bytes_of_guests("libvirt_domain_interface_stats", "receive", "transmit")},
              {"libvirt_disk", QueriedMetric::kDisk, false,
               bytes_of_guests("libvirt_domain_block_stats", "read", "write")}}};
}

PrometheusExporter kvm_exporter() {
  return {.name = "kvm",
          .labels = {"uuid", "domain"},
          .names_query = "kvm_domain_libvirt_info",
          .queries = {
              {"kvm_cpu", QueriedMetric::kCpu, false, "rate(kvm_domain_libvirt_info_cpu_time_seconds_total[$range])"},
              {"kvm_cpu_wait", QueriedMetric::kCpuWait, false,
               "sum without (vcpu, cpu_index) (rate(kvm_domain_libvirt_vcpu_delay_nanoseconds_total[$range])"
               " or rate(kvm_domain_libvirt_vcpu_delay_nanoseconds[$range])) / 1e9"},
              {"kvm_memory", QueriedMetric::kMemory, true, guest_memory_per_cent("kvm_domain_libvirt")},
              {"kvm_resident", QueriedMetric::kMemory, false, "kvm_domain_libvirt_memory_stats_rss_bytes > 0"},
              {"kvm_network", QueriedMetric::kNetwork, false,
               bytes_of_guests("kvm_domain_libvirt_interface_stats", "receive", "transmit")}}};
}

// Ceilometer polls every five minutes by default, so a rate needs a longer window than that.
PrometheusExporter ceilometer_exporter() {
  return {.name = "ceilometer",
          .labels = {"resource", "resource_id"},
          .queries = {{"ceilometer_cpu", QueriedMetric::kCpu, false, "rate(ceilometer_cpu[15m]) / 1e9"},
                      {"ceilometer_memory", QueriedMetric::kMemory, false, "ceilometer_memory_usage * 1048576"},
                      {"ceilometer_resident", QueriedMetric::kMemory, false, "ceilometer_memory_resident * 1048576"}}};
}

PrometheusExporter cadvisor_exporter() {
  // Pressure includes the time for which a container's own quota held it. kube-prometheus-stack drops the counter of
  // that time but keeps the one of periods, and the wait of a container that was throttled is then unknown.
  const std::string wait = fmt::format("({0} - {1}) or ({0} unless {2} > 0)",
                                       rate_of_containers("container_pressure_cpu_waiting_seconds_total"),
                                       rate_of_containers("container_cpu_cfs_throttled_seconds_total"),
                                       rate_of_containers("container_cpu_cfs_throttled_periods_total"));
  return {
      .name = "cadvisor",
      .labels = {"namespace/pod"},
      .local_label = "name",
      .queries = {
          {"cadvisor_cpu", QueriedMetric::kCpu, false, rate_of_containers("container_cpu_usage_seconds_total")},
          {"cadvisor_cpu_wait", QueriedMetric::kCpuWait, false, wait},
          {"cadvisor_memory", QueriedMetric::kMemory, false, of_containers("container_memory_working_set_bytes", "")},
          // A pod's containers share its interfaces, which cAdvisor counts for the sandbox alone.
          {"cadvisor_network", QueriedMetric::kNetwork, false,
           R"(sum by (namespace, pod, $labels) (max by (namespace, pod, interface, $labels) ()"
           R"(rate(container_network_receive_bytes_total{pod!="", interface="eth0"}[$range]) + )"
           R"(rate(container_network_transmit_bytes_total{pod!="", interface="eth0"}[$range]))))"}}};
}

PrometheusExporter node_exporter() {
  const std::string received = bytes_of_nodes("network_receive", kLinks);
  const std::string sent = bytes_of_nodes("network_transmit", kLinks);
  const std::string speed = fmt::format("sum without (device) (node_network_speed_bytes{} > 0)", kLinks);
  return {
      .name = "node",
      .describes_nodes = true,
      .labels = {"node", "instance", "nodename", "hostname"},
      .names_query = "node_uname_info",
      .queries = {{"node_cpu", QueriedMetric::kCpu, false,
                   R"(sum without (cpu, mode) (rate(node_cpu_seconds_total{mode!="idle", mode!="iowait"}[$range])))"},
                  {"node_cpu_wait", QueriedMetric::kCpuWait, false,
                   "sum without (cpu) (rate(node_schedstat_waiting_seconds_total[$range]))"},
                  {"node_memory", QueriedMetric::kMemory, true,
                   "100 * (1 - node_memory_MemAvailable_bytes / node_memory_MemTotal_bytes)"},
                  {"node_network", QueriedMetric::kNetwork, false, received + " + " + sent},
                  {"node_link_busy", QueriedMetric::kLinkBusy, true,
                   fmt::format("100 * ({0} > {1} or {1}) / {2}", received, sent, speed)},
                  {"node_link_speed", QueriedMetric::kLinkSpeed, false, speed},
                  {"node_disk", QueriedMetric::kDisk, false,
                   bytes_of_nodes("disk_read", kDisks) + " + " + bytes_of_nodes("disk_written", kDisks)},
                  {"node_disk_busy", QueriedMetric::kDiskBusy, true,
                   fmt::format("100 * max without (device) (rate(node_disk_io_time_seconds_total{}[$range]))", kDisks)},
                  {"node_memory_pressure", QueriedMetric::kMemoryStall, true,
                   "100 * rate(node_pressure_memory_waiting_seconds_total[$range])"},
                  {"node_io_pressure", QueriedMetric::kIoStall, true,
                   "100 * rate(node_pressure_io_waiting_seconds_total[$range])"},
                  {"node_swap", QueriedMetric::kSwap, false, "4096 * rate(node_vmstat_pswpin[$range])"},
                  {"node_cores", QueriedMetric::kCores, false,
                   "count by (instance, node, $labels) (count by (instance, node, package, core, $labels) "
                   "(node_cpu_info or node_cpu_core_throttles_total))"}}};
}

}  // namespace

std::vector<PrometheusExporter> ready_prometheus_exporters() {
  return {libvirt_exporter(), kvm_exporter(), ceilometer_exporter(), cadvisor_exporter(), node_exporter()};
}

}  // namespace berth
