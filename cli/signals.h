#pragma once

#include <csignal>

namespace berth::cli {

// Makes SIGTERM, SIGINT and SIGHUP wait to be asked for. Threads inherit that, so make one before starting any.
class Signals {
 public:
  Signals() {
    sigemptyset(&set_);
    for (const int signal : {SIGTERM, SIGINT, SIGHUP}) sigaddset(&set_, signal);
    pthread_sigmask(SIG_BLOCK, &set_, nullptr);
  }

  [[nodiscard]] int wait() const {
    int signal = 0;
    sigwait(&set_, &signal);
    return signal;
  }

  [[nodiscard]] bool arrives_within(double seconds) const {
    const auto nanoseconds = static_cast<long>(seconds > 0 ? seconds * 1e9 : 0);
    const timespec patience{nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
    return sigtimedwait(&set_, nullptr, &patience) > 0;
  }

 private:
  sigset_t set_{};
};

}  // namespace berth::cli
