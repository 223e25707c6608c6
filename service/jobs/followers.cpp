#include "service/jobs/followers.h"

namespace berth {

FeedFollowers::FeedFollowers(const JobContext& context)
    : writer_(context.writer),
      ticker_("feed", std::chrono::milliseconds(20), [this] { look_all(); }, Ticker::Start::kLater) {}

void FeedFollowers::follow(double seconds, std::stop_token cancellation, Look look) {
  constexpr std::size_t kMostWaiting = 1000;
  std::unique_lock lock(mutex_);
  if (is_dismissed_) {
    lock.unlock();
    look(*writer_->snapshot(), true);
    return;
  }
  if (waiting_.size() >= kMostWaiting) {
    waiting_.front().look(*writer_->snapshot(), true);
    waiting_.pop_front();
  }
  waiting_.push_back({std::move(look), seconds, std::move(cancellation)});
  ticker_.start();
}

void FeedFollowers::dismiss() {
  {
    const std::scoped_lock lock(mutex_);
    is_dismissed_ = true;
  }
  look_all();
}

void FeedFollowers::look_all() {
  const std::scoped_lock lock(mutex_);
  const Snapshot fleet = writer_->snapshot();
  const std::int64_t newest = newest_event(*fleet);
  waiting_.remove_if([&](Follower& follower) {
    const bool is_time_up =
        is_dismissed_ || follower.cancellation.stop_requested() || follower.waited.seconds() >= follower.seconds;
    return (std::exchange(follower.seen, newest) != newest || is_time_up) && follower.look(*fleet, is_time_up);
  });
}

const JobRegistration<FeedFollowers> kFeedFollowersRegistration;

}  // namespace berth
