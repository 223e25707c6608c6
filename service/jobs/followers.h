// Requests that wait for news in the feed. They hold no thread.
#pragma once

#include <list>

#include "base/clock.h"
#include "service/jobs/job.h"

namespace berth {

// Safe on any thread.
class FeedFollowers {
 public:
  // Returns whether it has answered, which it must once its time is up.
  using Look = std::function<bool(const Fleet& fleet, bool is_time_up)>;

  explicit FeedFollowers(const JobContext& context);
  ~FeedFollowers() { dismiss(); }

  // A follower's time is up early once its client has gone, or if it is the oldest of too many.
  void follow(double seconds, std::stop_token cancellation, Look look);
  // From now on, nobody's time lasts.
  void dismiss();

 private:
  struct Follower {
    Look look;
    double seconds = 0;
    std::stop_token cancellation;
    std::int64_t seen = -1;
    Stopwatch waited;
  };

  void look_all();

  Writer* writer_;
  std::mutex mutex_;
  std::list<Follower> waiting_;
  bool is_dismissed_ = false;
  Ticker ticker_;
};

}  // namespace berth
