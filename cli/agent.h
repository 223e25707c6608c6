// `berth agent`: measures this host and its workloads, and reports to berth.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

namespace berth::cli {

struct AgentOptions {
  std::string url = "http://127.0.0.1:8778";
  std::string token;
  std::string token_file;
  std::string ca_file;
  std::string node;
  std::string root;
  std::string cpus;
  std::string node_exporter;
  std::vector<std::string> cgroups;
  std::vector<std::string> discover;
  double interval_seconds = 1;
  double buffer_mb = 16;
  std::optional<double> scale_cpus;
  std::optional<double> link_megabits;
  std::optional<double> memory_gigabytes_per_second;
  std::optional<double> disk_megabytes_per_second;
  std::optional<std::size_t> perf_reads;
  std::size_t rounds = 0;  // 0 goes on until a signal.
  bool keep_node_out = false;
  bool no_resctrl_groups = false;
  bool register_workloads = false;
  bool dry_run = false;
  bool once = false;
};

int run_agent(const AgentOptions& options);

}  // namespace berth::cli
