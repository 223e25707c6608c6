#include "agent/calibration/trial.h"

#include "base/error.h"
#include "base/text.h"

namespace berth::calibration {
namespace {

Clock::time_point seconds_from_now(double seconds) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

}  // namespace

double time_job(Processes& processes, const Method& method, const Job& measured, const Job* neighbour) {
  const std::string company = neighbour != nullptr ? "beside " + quote(neighbour->name) : "alone";
  pid_t measured_pid = 0;
  const auto measured_ends_by = [&](Clock::time_point deadline) {
    while (const auto ending = processes.wait(deadline)) {
      if (neighbour == nullptr || ending->pid == measured_pid) {
        if (ending->failure.empty()) return true;
        invalid("the command of {}, run {}, {}", quote(measured.name), company, ending->failure);
      }
      if (!ending->failure.empty()) {
        invalid("the command of {}, run as the neighbour of {}, {}", quote(neighbour->name), quote(measured.name),
                ending->failure);
      }
      processes.start(neighbour->command, method.neighbour_cpus);
      if (Clock::now() > deadline) break;
    }
    return false;
  };

  if (neighbour != nullptr) {
    processes.start(neighbour->command, method.neighbour_cpus);
    measured_ends_by(seconds_from_now(method.warmup_seconds));
  }
  const auto began = Clock::now();
  measured_pid = processes.start(measured.command, method.measured_cpus);
  if (!measured_ends_by(seconds_from_now(method.timeout_seconds))) {
    invalid("the command of {}, run {}, did not end within {} s; give it less work, or raise timeout in [calibrate]",
            quote(measured.name), company, method.timeout_seconds);
  }
  const std::chrono::duration<double> took = Clock::now() - began;
  processes.stop_all();
  return took.count();
}

}  // namespace berth::calibration
