#include "models/boost/selector.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace berth {
namespace {

constexpr std::size_t kBucketRecords = 400;
constexpr std::size_t kUnfinishedColumn = 0;
// In the logarithm, so about 3%. A smaller gain is within the models' noise.
constexpr float kLeastGain = 0.03F;
constexpr double kClearErrors = 2;
constexpr double kShortestSeconds = 1e-9;

// For 0, 1 to 3, 4 to 15, and more jobs ahead.
std::size_t bucket_of(const JobFeatures& features) {
  const auto ahead = static_cast<std::size_t>(features[kUnfinishedColumn]);
  return std::min<std::size_t>((std::bit_width(ahead) + 1) / 2, std::tuple_size_v<WayHistory> - 1);
}

// A steady load leaves the trees nothing to explain, though one way may be plainly the quicker.
float lead(const WayModel& own, const WayModel& other, const JobFeatures& features) {
  if (own.joint_r_squared >= Selector::kLeastFit && other.joint_r_squared >= Selector::kLeastFit)
    return other.trees.predict(features) - own.trees.predict(features);
  const double gap = other.mean - own.mean;
  return std::abs(gap) > kClearErrors * std::hypot(own.mean_error, other.mean_error) ? static_cast<float>(gap) : 0;
}

}  // namespace

// Only what is known by now: a job that has not finished counts up to the present (section 4.1).
JobFeatures Selector::features(double now, double gap, const Job& job) const {
  JobFeatures row;
  row.fill(NAN);
  std::size_t column = kUnfinishedColumn;
  const auto put = [&](auto... values) { ((row.at(column++) = static_cast<float>(values)), ...); };
  put(unfinished_, gap, job.size, job.fill, job.others / std::max(gap, kShortestSeconds));
  for (std::size_t back = 1; back <= std::min<std::uint64_t>(kEarlierJobs, arrivals_); ++back) {
    const Earlier& past = earlier_[(arrivals_ - back) % kEarlierJobs];
    const double seconds = past.finished.value_or(now) - past.arrived;
    put(past.gap, past.size, past.finished.has_value(), seconds, past.finished ? past.timing.queue_seconds : seconds,
        past.timing.conflicts);
  }
  return row;
}

void Selector::choose(const JobFeatures& features) {
  lead_ = models_ ? lead((*models_)[in_force_], (*models_)[other_way(in_force_)], features) : 0;
  if (lead_ < -kLeastGain) in_force_ = other_way(in_force_);
}

// A way that is r times as slow is tried r² times less often, so trying adds at most a quarter of the share to the
// time.
double Selector::exploration(const Pace& pace) const {
  if (pace.hurries && !models_ && pace.exploration > 0) return 0.5;
  return pace.exploration * std::exp(-2 * std::abs(lead_));
}

Selector::Ticket Selector::arrive(double now, const Job& job, const Pace& pace) {
  const double gap = arrivals_ == 0 ? NAN : now - earlier_[(arrivals_ - 1) % kEarlierJobs].arrived;
  Ticket ticket{.number = arrivals_, .arrived = now, .features = features(now, gap, job)};
  if (now >= next_choice_ || pace.period_seconds != period_seconds_) {
    choose(ticket.features);
    period_seconds_ = pace.period_seconds;
    next_choice_ = now + period_seconds_;
  }
  const bool explores = happens(exploration(pace));
  ticket.way = explores ? other_way(in_force_) : in_force_;
  // A full bucket seldom takes the chosen way, so that both models learn from about the same hours.
  ticket.is_sampled =
      explores || history_[ticket.way][bucket_of(ticket.features)].size() < kBucketRecords || happens(pace.exploration);
  earlier_[arrivals_++ % kEarlierJobs] = {now, gap, job.size};
  ++unfinished_;
  return ticket;
}

void Selector::finish(const Ticket& ticket, double now, const Timing& timing) {
  --unfinished_;
  if (arrivals_ - ticket.number <= kEarlierJobs) {
    Earlier& job = earlier_[ticket.number % kEarlierJobs];
    job.finished = now;
    job.timing = timing;
  }
  if (!ticket.is_sampled) return;
  // By its own time alone, each job would take the lock, whatever that costs the queue behind it.
  const double seconds =
      now - ticket.arrived + (timing.blocking_seconds * static_cast<double>(unfinished_)) + timing.others_delay_seconds;
  auto& bucket = history_[ticket.way][bucket_of(ticket.features)];
  if (bucket.size() == kBucketRecords) bucket.pop_front();
  bucket.push_back({ticket.features, static_cast<float>(std::log(std::max(seconds, kShortestSeconds)))});
  ++recorded_;
}

}  // namespace berth
