// For how long a workload's threads were ready but not running, and for how long its own quotas held them.
#pragma once

#include <map>
#include <optional>

#include "agent/host/cgroups.h"

namespace berth::agent {

// Its totals never fall, though threads and inner cgroups come and go.
class WaitProbe {
 public:
  explicit WaitProbe(std::string root) : root_(std::move(root)) {}

  // Of a machine, only the vCPUs' threads count.
  void survey(const Cgroups& cgroups, std::vector<std::string> folders, bool is_machine);
  // `interval_seconds` have passed since the last call. NaN until a thread could be read.
  double read_run_delay_seconds(double interval_seconds);
  double read_throttled_seconds();

 private:
  struct Source {
    KernelFile file;
    double seconds = kMissing;  // At the last reading.
  };

  [[nodiscard]] TaskIds find_vcpu_threads() const;

  std::string root_;
  std::vector<std::string> folders_;
  std::optional<TaskIds> vcpu_threads_;
  std::map<std::string, Source> threads_;
  std::map<std::string, Source> quotas_;
  double run_delay_seconds_ = kMissing;
  double throttled_seconds_ = 0;
};

}  // namespace berth::agent
