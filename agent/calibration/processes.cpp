#include "agent/calibration/processes.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <system_error>
#include <thread>

#include "base/error.h"
#include "base/text.h"

namespace berth::calibration {
namespace {

constexpr std::chrono::seconds kGraceBeforeKill{2};

[[noreturn]] void become_command(const std::string& command, std::span<const int> cpus, int error_file) {
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // What berth blocks or ignores would pass through exec.
  for (const int signal : {SIGPIPE, SIGXFSZ, SIGTERM}) std::signal(signal, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  dup2(error_file, STDERR_FILENO);
  const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
  dup2(null, STDIN_FILENO);
  dup2(null, STDOUT_FILENO);
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int cpu : cpus) CPU_SET(cpu, &set);
  // With -e, a failure on any line of the command counts.
  if (sched_setaffinity(0, sizeof set, &set) == 0) execl("/bin/sh", "sh", "-ec", command.c_str(), nullptr);
  std::perror("cannot start a pinned shell");
  _exit(127);
}

std::string describe_failure(int status, int error_file) {
  constexpr off_t kShownBytes = 1000;
  if (WIFEXITED(status) && WEXITSTATUS(status) == 0) return "";
  std::string tail(kShownBytes, '\0');
  const off_t from = std::max<off_t>(lseek(error_file, 0, SEEK_END) - kShownBytes, 0);
  tail.resize(std::max<ssize_t>(pread(error_file, tail.data(), tail.size(), from), 0));
  const std::string how = WIFEXITED(status) ? fmt::format("exited with status {}", WEXITSTATUS(status))
                                            : fmt::format("was ended by signal {}", WTERMSIG(status));
  return trim(tail).empty() ? how : fmt::format("{}:\n{}", how, trim(tail));
}

pid_t parent_of(const std::filesystem::path& process) {
  std::string line;
  std::getline(std::ifstream(process / "stat"), line, '\0');
  // The program's name comes before, in brackets, and may hold anything.
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  char state = 0;
  pid_t parent = 0;
  fields >> state >> parent;
  return parent;
}

}  // namespace

Processes::Processes() {
  inherited_ = own_children();
  // Orphans then become our children, even those that left their process group.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::signal(SIGCHLD, SIG_DFL);
  sigemptyset(&awaited_);
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGQUIT}) sigaddset(&awaited_, signal);
  struct sigaction hangup{};
  sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&awaited_, SIGHUP);  // Respects nohup.
  pthread_sigmask(SIG_BLOCK, &awaited_, &previous_mask_);
}

Processes::~Processes() {
  stop_all();
  prctl(PR_SET_CHILD_SUBREAPER, 0);
  pthread_sigmask(SIG_SETMASK, &previous_mask_, nullptr);
}

pid_t Processes::start(const std::string& command, std::span<const int> cpus) {
  const int error_file = memfd_create("stderr", MFD_CLOEXEC);
  const pid_t pid = error_file < 0 ? -1 : fork();
  if (pid == 0) become_command(command, cpus, error_file);
  if (pid < 0) {
    const std::string why = std::generic_category().message(errno);
    if (error_file >= 0) close(error_file);
    fail(Fault::kUnavailable, "cannot start a command: {}", why);
  }
  setpgid(pid, pid);  // Here too, so that the group exists whichever side runs first.
  error_files_[pid] = error_file;
  return pid;
}

std::optional<Ending> Processes::wait(Clock::time_point deadline) {
  for (auto patience = std::chrono::nanoseconds::zero();;) {
    const timespec limit{.tv_sec = patience.count() / std::nano::den, .tv_nsec = patience.count() % std::nano::den};
    if (const int signal = sigtimedwait(&awaited_, nullptr, &limit); signal > 0 && signal != SIGCHLD) {
      fail(Fault::kUnavailable, "interrupted; nothing was written");
    }
    int status = 0;
    for (pid_t pid = 0; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
      const auto running = error_files_.extract(pid);
      if (!running) continue;
      kill(-pid, SIGKILL);  // What it left in the background would pile up with every restart.
      Ending ending{pid, describe_failure(status, running.mapped())};
      close(running.mapped());
      return ending;
    }
    patience = deadline - Clock::now();
    if (patience.count() <= 0) return std::nullopt;
  }
}

std::set<pid_t> Processes::own_children() const {
  std::set<pid_t> children;
  std::error_code error;
  for (std::filesystem::directory_iterator at("/proc", error), end; at != end; at.increment(error)) {
    const auto pid = static_cast<pid_t>(parse_integer(at->path().filename().native()).value_or(0));
    if (pid > 0 && !inherited_.contains(pid) && parent_of(at->path()) == getpid()) children.insert(pid);
  }
  return children;
}

void Processes::stop_all() {
  std::set<pid_t> asked;
  for (const auto& [pid, error_file] : error_files_) {
    kill(-pid, SIGTERM);
    asked.insert(pid);
    close(error_file);
  }
  error_files_.clear();
  const auto deadline = Clock::now() + kGraceBeforeKill;
  // Each death hands its orphans to us, so this goes on until no generation is left.
  for (;;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
    pid_t reaped = 0;
    while ((reaped = waitpid(-1, nullptr, WNOHANG)) > 0) inherited_.erase(reaped);
    if (reaped < 0) return;
    bool can_end_any = false;
    for (const pid_t child : own_children()) {
      const bool overdue = Clock::now() > deadline;
      // Signal 0 only asks. A child that became another user is beyond reach, and must not hang us.
      const int signal = overdue ? SIGKILL : (asked.insert(child).second ? SIGTERM : 0);
      can_end_any |= kill(child, signal) == 0;
    }
    if (!can_end_any) return;
  }
}

}  // namespace berth::calibration
