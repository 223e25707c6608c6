#include "sim/boost/data_centre.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

namespace berth::sim {
namespace {

constexpr int kMostActions = 100;  // Then a job times out, as in the paper.
constexpr std::size_t kJobsBetweenTrainings = 1000;
constexpr std::ptrdiff_t kRehearsedJobs = 3000;
constexpr double kJoulesPerMwh = 3.6e9;

// As in berth, the lock is one queue: a pessimistic job decides while it holds it, and an optimistic one only commits.
class Operator {
 public:
  Operator(const DataCentre& centre, const Manager& manager, std::uint64_t seed)
      : centre_(&centre),
        manager_(&manager),
        random_(seed),
        selector_(seed + 1),
        free_(centre.machines, centre.machine_millicores),
        pools_{{{1}, {centre.batch_schedulers}}} {}

  Selector& selector() { return selector_; }

  Operation run(const std::vector<JobArrival>& arrivals) {
    for (const JobArrival& arrival : arrivals) {
      advance_to(arrival.time);
      arrive(arrival);
    }
    advance_to(INFINITY);
    const double jobs = std::max(static_cast<double>(arrivals.size()), 1.0);
    result_.timed_out_share /= jobs;
    result_.optimistic_share /= jobs;
    result_.energy_mwh += centre_->machines * centre_->idle_watts * centre_->duration_s / kJoulesPerMwh;
    if (const auto& models = selector_.models())
      result_.r_squared = std::min(models->values[0].r_squared, models->values[1].r_squared);
    return std::move(result_);
  }

 private:
  using Claims = std::vector<std::pair<std::size_t, int>>;  // Machines, and tasks on each.
  struct Job {
    JobArrival arrival;
    Selector::Ticket ticket;
    Selector::Timing timing;
    int tasks_left = 0;
    int actions = 0;
    double deciding_s = 0;
    double first_queue_s = 0;
    Claims claims;
  };
  struct Pool {
    int idle = 0;
    std::deque<Job*> waiting;
  };

  void after(double seconds, std::function<void()> event) { events_.emplace(now_ + seconds, std::move(event)); }

  void advance_to(double time) {
    while (!events_.empty() && events_.begin()->first <= time) {
      const auto event = events_.extract(events_.begin());
      now_ = event.key();
      event.mapped()();
    }
    now_ = time;
  }

  // How much of the coming seconds falls within the experiment.
  [[nodiscard]] double counted(double seconds) const {
    return std::max(std::min(seconds, centre_->duration_s - now_), 0.0);
  }
  [[nodiscard]] int task_size(const Job& job) const {
    return (job.arrival.is_batch ? centre_->batch : centre_->service).task_millicores;
  }
  Pool& pool_of(const Job& job) { return pools_.at(job.arrival.is_batch ? 1 : 0); }

  void arrive(const JobArrival& arrival) {
    Job& job = jobs_.emplace_back(Job{.arrival = arrival, .tasks_left = arrival.tasks});
    if (manager_->fixed) {
      job.ticket.way = *manager_->fixed;
    } else {
      if (jobs_.size() % kJobsBetweenTrainings == 0) {
        if (auto models = train_way_models(selector_.history())) selector_.adopt(std::move(models));
      }
      job.ticket = selector_.arrive(now_, arrival.tasks, manager_->pace);
    }
    if (job.ticket.way == Way::kOptimistic) ++result_.optimistic_share;
    pool_of(job).waiting.push_back(&job);
    dispatch(pool_of(job));
  }

  void dispatch(Pool& pool) {
    for (; pool.idle > 0 && !pool.waiting.empty(); --pool.idle) {
      Job* job = pool.waiting.front();
      pool.waiting.pop_front();
      if (job->ticket.way == Way::kPessimistic) {
        ask_for_lock(job);
      } else {
        const double seconds = decide(*job);
        job->timing.blocking_seconds += seconds / centre_->batch_schedulers;
        after(seconds, [this, job] { ask_for_lock(job); });
      }
    }
  }

  void ask_for_lock(Job* job) {
    lock_queue_.push_back(job);
    if (lock_queue_.size() == 1) after(0, [this] { take_lock(); });
  }

  void take_lock() {
    Job& job = *lock_queue_.front();
    const double seconds = job.ticket.way == Way::kPessimistic ? decide(job) : 0;
    job.timing.blocking_seconds += seconds;
    result_.locked_share += counted(seconds) / centre_->duration_s;
    after(seconds, [this, &job] {
      lock_queue_.pop_front();
      if (!lock_queue_.empty()) after(0, [this] { take_lock(); });
      commit(job);
    });
  }

  // Chooses machines as they stand now, and returns how long that takes (equations 2 and 4).
  double decide(Job& job) {
    const std::size_t first = random_() % centre_->favoured_machines;
    int left = job.tasks_left;
    for (std::size_t step = 0; step < free_.size() && left > 0; ++step) {
      const std::size_t machine = (first + step) % free_.size();
      const int tasks = std::min(left, free_[machine] / task_size(job));
      if (tasks > 0) job.claims.emplace_back(machine, tasks);
      left -= tasks;
    }
    double seconds = centre_->job_decision_s + (centre_->task_decision_s * job.tasks_left);
    if (job.actions++ == 0) {
      job.first_queue_s = now_ - job.arrival.time;
      if (!manager_->fixed && manager_->pace.period_seconds == 0) seconds += centre_->selection_s;
    }
    job.deciding_s += seconds;
    return seconds;
  }

  // The tasks that still fit start, and the rest go to the back of the queue.
  void commit(Job& job) {
    const int size = task_size(job);
    Claims claims = std::exchange(job.claims, {});
    bool has_conflict = false;
    int started = 0;
    for (auto& [machine, tasks] : claims) {
      has_conflict = has_conflict || tasks * size > free_[machine];
      tasks = std::min(tasks, free_[machine] / size);
      free_[machine] -= tasks * size;
      started += tasks;
    }
    job.tasks_left -= started;
    job.timing.conflicts += has_conflict ? 1 : 0;
    // Equation 5: power rises in line with use.
    result_.energy_mwh += (centre_->peak_watts - centre_->idle_watts) * started * size / centre_->machine_millicores *
                          counted(job.arrival.duration_s) / kJoulesPerMwh;
    after(job.arrival.duration_s, [this, size, claims = std::move(claims)] {
      for (const auto& [machine, tasks] : claims) free_[machine] += tasks * size;
    });
    Pool& pool = pool_of(job);
    job.tasks_left > 0 && job.actions < kMostActions ? pool.waiting.push_back(&job) : finish(job);
    ++pool.idle;
    dispatch(pool);
  }

  void finish(Job& job) {
    const double seconds = now_ - job.arrival.time;
    job.timing.queue_seconds = std::max(seconds - job.deciding_s, 0.0);
    if (!manager_->fixed) selector_.finish(job.ticket, now_, job.timing);
    result_.conflicts += job.timing.conflicts;
    if (job.tasks_left > 0) {
      ++result_.timed_out_share;
    } else if (job.arrival.is_batch) {
      result_.first_queue_s.push_back(job.first_queue_s);
      result_.whole_queue_s.push_back(job.timing.queue_seconds);
      result_.scheduling_s.push_back(seconds);
      result_.makespan_s.push_back(seconds + job.arrival.duration_s);
    }
  }

  const DataCentre* centre_;
  const Manager* manager_;
  std::mt19937_64 random_;
  Selector selector_;
  std::vector<int> free_;      // Millicores on each machine.
  std::array<Pool, 2> pools_;  // For service jobs, then for batch jobs.
  std::deque<Job> jobs_;
  std::deque<Job*> lock_queue_;  // The first holds the lock.
  std::multimap<double, std::function<void()>> events_;
  double now_ = 0;
  Operation result_;
};

}  // namespace

std::vector<JobArrival> draw_jobs(const DataCentre& centre, double mean_batch_gap_s, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto exponential = [&](double mean) { return std::exponential_distribution(1 / mean)(random); };
  std::vector<JobArrival> jobs;
  for (const bool is_batch : {true, false}) {
    const JobKind& kind = is_batch ? centre.batch : centre.service;
    // At this shape the mean is twice the scale.
    std::weibull_distribution gap(0.5, (is_batch ? 1 : 10) * mean_batch_gap_s / 2);
    double time = gap(random);
    while (time < centre.duration_s) {
      const int tasks = std::max(static_cast<int>(std::lround(exponential(kind.mean_tasks))), 1);
      jobs.push_back({time, is_batch, tasks, exponential(kind.mean_duration_s)});
      time += gap(random);
    }
  }
  std::ranges::sort(jobs, {}, &JobArrival::time);
  return jobs;
}

Operation operate(const DataCentre& centre, const std::vector<JobArrival>& earlier_jobs,
                  const std::vector<JobArrival>& jobs, const Manager& manager, std::uint64_t seed) {
  Operator experiment(centre, manager, seed);
  if (!manager.fixed) {
    const Manager by_chance{.pace = {.exploration = 0.5}};
    Operator rehearsal(centre, by_chance, ~seed);
    rehearsal.run({earlier_jobs.begin(), earlier_jobs.begin() + std::min(std::ssize(earlier_jobs), kRehearsedJobs)});
    experiment.selector().adopt(train_way_models(rehearsal.selector().history()));
  }
  return experiment.run(jobs);
}

}  // namespace berth::sim
