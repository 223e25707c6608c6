// Starts pinned shell commands, and sees to it that nothing they start stays behind. Linux only.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

namespace berth::calibration {

using Clock = std::chrono::steady_clock;

struct Ending {
  pid_t pid = 0;
  std::string failure;  // Empty on success; else how it ended, and the last of its standard error.
};

// While it lives it owns the process's children and its stop signals, so the process must have one thread.
class Processes {
 public:
  Processes();
  ~Processes();
  Processes(const Processes&) = delete;
  Processes& operator=(const Processes&) = delete;

  pid_t start(const std::string& command, std::span<const int> cpus);
  // The next command to end, or nothing at the deadline. Throws Error on Ctrl-C, SIGTERM, SIGHUP or SIGQUIT.
  std::optional<Ending> wait(Clock::time_point deadline);
  // Ends every command and all its descendants: by SIGTERM, so that they can remove their files, then by SIGKILL.
  void stop_all();

 private:
  [[nodiscard]] std::set<pid_t> own_children() const;

  std::map<pid_t, int> error_files_;  // Of the running commands.
  std::set<pid_t> inherited_;         // Children from before an exec, which are not ours to end.
  sigset_t awaited_{};
  sigset_t previous_mask_{};
};

}  // namespace berth::calibration
