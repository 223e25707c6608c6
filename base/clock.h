// The time of day, guarded against a clock that steps, and a steady clock for waits. Safe on any thread.
#pragma once

#include <algorithm>
#include <chrono>
#include <limits>

#include "base/timestamp.h"

namespace berth {

// For waits. It never steps, and its zero means nothing.
inline double steady_seconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// The system's time, except that a step of over 30 days is believed only once it has lasted for ten minutes.
double precise_unix_time();
inline Timestamp unix_time() { return static_cast<Timestamp>(precise_unix_time()); }

// A time that has certainly come: no step forward counts until it has lasted. Whatever deletes by age must use it.
Timestamp settled_unix_time();

// After a step back of up to three hours, this time runs at half speed until the system's has caught up with it.
double unreversed_unix_time();

// Tells the clock of the newest time in stored data. If that is long ago, the system's time must first settle too.
void doubt_time_after(Timestamp last_known);

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return steady_seconds() - start_; }

 private:
  double start_ = steady_seconds();
};

// One time limit for all the steps of a search.
class Deadline {
 public:
  Deadline() = default;
  explicit Deadline(double seconds) : end_(steady_seconds() + seconds) {}

  [[nodiscard]] double left() const { return std::max(end_ - steady_seconds(), 0.0); }
  [[nodiscard]] bool has_passed() const { return left() == 0; }

 private:
  double end_ = std::numeric_limits<double>::infinity();
};

}  // namespace berth
