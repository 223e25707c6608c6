#include "base/clock.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <optional>

namespace berth {
namespace {

constexpr double kDriftSeconds = 2;
constexpr double kSecondsToSettle = 600;
constexpr double kGreatestStepSmoothed = 3 * 3600;
constexpr double kGreatestCredibleStep = 30 * 86'400;
constexpr double kLongestCredibleStop = 7 * 86'400;

// It follows the offset between the system's clock and the steady one, which changes only by drift or by a step.
class GuardedClock {
 public:
  struct Reading {
    double now = 0;
    double settled = 0;
    double unreversed = 0;
  };

  Reading read() {
    const std::scoped_lock lock(mutex_);
    const double steady = steady_seconds();
    const double system = std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
    follow(system - steady, steady);
    const double believed = steady + believed_offset_;
    const double now = std::abs(system - believed) > kGreatestCredibleStep ? believed : system;
    const double settled = std::min({now, believed, last_known_.value_or(now)});
    high_water_ = std::max(settled, high_water_ + ((steady - read_at_) / 2));
    if (high_water_ > now + kGreatestStepSmoothed) high_water_ = settled;
    read_at_ = steady;
    return {now, settled, std::max(now, high_water_)};
  }

  void doubt_after(double last_known) {
    if (read().now - last_known <= kLongestCredibleStop) return;
    const std::scoped_lock lock(mutex_);
    last_known_ = high_water_ = last_known;
  }

 private:
  void follow(double offset, double steady) {
    if (std::abs(offset - offset_) > kDriftSeconds) stepped_at_ = steady;
    offset_ = offset;
    const bool has_lasted = steady - stepped_at_ >= kSecondsToSettle;
    const bool has_no_better = read_at_ == 0 || last_known_;
    if (has_lasted || has_no_better || std::abs(offset - believed_offset_) <= kDriftSeconds) believed_offset_ = offset;
    if (has_lasted) last_known_.reset();
  }

  std::mutex mutex_;
  double offset_ = 0;
  double believed_offset_ = 0;
  double stepped_at_ = 0;  // These two are by the steady clock.
  double read_at_ = 0;
  double high_water_ = 0;
  std::optional<double> last_known_;
};

GuardedClock& guarded_clock() {
  static GuardedClock clock;
  return clock;
}

}  // namespace

double precise_unix_time() { return guarded_clock().read().now; }
Timestamp settled_unix_time() { return static_cast<Timestamp>(guarded_clock().read().settled); }
double unreversed_unix_time() { return guarded_clock().read().unreversed; }
void doubt_time_after(Timestamp last_known) { guarded_clock().doubt_after(static_cast<double>(last_known)); }

}  // namespace berth
