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

PrometheusExporter libvirt_exporter() {
  return {.name = "libvirt",
          .labels = {"instance_id", "uuid", "instanceId", "domain"},
          .names_query = "libvirt_domain_openstack_info or libvirt_openstack_domain_info or libvirt_domain_info_meta",
          .queries = {
              {"libvirt_cpu", QueriedMetric::kCpu, false, "rate(libvirt_domain_info_cpu_time_seconds_total[$range])"},
              {"libvirt_cpu_wait", QueriedMetric::kCpuWait, false,
               "sum without (vcpu) (rate(libvirt_domain_vcpu_delay_seconds_total[$range]))"},
              {"libvirt_memory", QueriedMetric::kMemory, true, guest_memory_per_cent("libvirt_domain")}}};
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
              {"kvm_memory", QueriedMetric::kMemory, true, guest_memory_per_cent("kvm_domain_libvirt")}}};
}

// Ceilometer polls every five minutes by default, so a rate needs a longer window than that.
PrometheusExporter ceilometer_exporter() {
  return {.name = "ceilometer",
          .labels = {"resource", "resource_id"},
          .queries = {{"ceilometer_cpu", QueriedMetric::kCpu, false, "rate(ceilometer_cpu[15m]) / 1e9"},
                      {"ceilometer_memory", QueriedMetric::kMemory, false, "ceilometer_memory_usage * 1048576"}}};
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
          {"cadvisor_memory", QueriedMetric::kMemory, false, of_containers("container_memory_working_set_bytes", "")}}};
}

PrometheusExporter node_exporter() {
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
                   "100 * (1 - node_memory_MemAvailable_bytes / node_memory_MemTotal_bytes)"}}};
}

}  // namespace

std::vector<PrometheusExporter> ready_prometheus_exporters() {
  return {libvirt_exporter(), kvm_exporter(), ceilometer_exporter(), cadvisor_exporter(), node_exporter()};
}

}  // namespace berth
