#include "sim/boost/operation.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "sim/boost/machines.h"

namespace berth::sim {
namespace {

// As in the authors' simulator.
constexpr int kMostIdleAttempts = 100;  // With no task placed.
constexpr int kMostAttempts = 1000;
constexpr double kRetryPauseSeconds = 1;

constexpr std::size_t kJobsBetweenTrainings = 1000;
constexpr std::ptrdiff_t kRehearsedJobs = 3000;
constexpr double kJoulesPerMwh = 3.6e9;

// Each scheduler has its own queue. A pessimistic job is decided under the lock, which an optimistic one takes only to
// commit.
class Operator {
 public:
  Operator(const DataCentre& centre, const Manager& manager, std::uint64_t seed)
      : centre_(&centre),
        manager_(&manager),
        random_(seed),
        selector_(seed + 1),
        machines_(centre),
        schedulers_(1 + centre.batch_schedulers) {}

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
    const double watts = std::lerp(centre_->idle_watts, centre_->peak_watts, centre_->start_fill);
    result_.energy_mwh += centre_->machines * watts * centre_->duration_s / kJoulesPerMwh;
    if (const auto& models = selector_.models())
      result_.r_squared = std::min(models->values[0].r_squared, models->values[1].r_squared);
    return std::move(result_);
  }

 private:
  struct Job {
    JobArrival arrival;
    std::size_t scheduler = 0;
    Selector::Ticket ticket;
    Way way = Way::kPessimistic;  // Of its present attempt.
    Selector::Timing timing;
    int tasks_left = 0;
    int attempts = 0;
    double deciding_s = 0;
    double first_queue_s = 0;
    std::vector<TaskClaim> claims;
  };
  struct Scheduler {
    std::deque<Job*> waiting;
    bool is_busy = false;
    Job* to_commit = nullptr;  // While it waits for the lock with an optimistic decision.
    double millicores = 0;     // Of its running tasks.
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
  [[nodiscard]] Room task_of(const Job& job) const {
    return (job.arrival.is_batch ? centre_->batch : centre_->service).task;
  }

  void arrive(const JobArrival& arrival) {
    const std::size_t scheduler = arrival.is_batch ? 1 + (batch_jobs_++ % centre_->batch_schedulers) : 0;
    Job& job = jobs_.emplace_back(Job{.arrival = arrival, .scheduler = scheduler, .tasks_left = arrival.tasks});
    if (!manager_->fixed) {
      if (jobs_.size() % kJobsBetweenTrainings == 0) {
        if (auto models = train_way_models(selector_.history())) selector_.adopt(std::move(models));
      }
      job.ticket = selector_.arrive(now_, {static_cast<double>(arrival.tasks)}, manager_->pace);
    }
    enqueue(job, job.ticket.way);
    if (job.way == Way::kOptimistic) ++result_.optimistic_share;
  }

  void enqueue(Job& job, Way chosen) {
    job.way = manager_->fixed.value_or(chosen);
    schedulers_[job.scheduler].waiting.push_back(&job);
    dispatch(schedulers_[job.scheduler]);
  }

  void dispatch(Scheduler& scheduler) {
    if (scheduler.is_busy || scheduler.waiting.empty()) return;
    scheduler.is_busy = true;
    Job& job = *scheduler.waiting.front();
    if (job.way == Way::kPessimistic) return ask_for_lock(scheduler);
    scheduler.waiting.pop_front();
    scheduler.to_commit = &job;
    const double seconds = decide(job);
    job.timing.blocking_seconds += seconds / centre_->batch_schedulers;
    after(seconds, [this, &scheduler] { ask_for_lock(scheduler); });
  }

  void ask_for_lock(Scheduler& scheduler) {
    lock_queue_.push_back(&scheduler);
    if (!std::exchange(is_locked_, true)) after(0, [this] { pass_lock_on(); });
  }

  // Commits take no time, and go first. An offer goes to the scheduler with the least share of the fleet.
  void pass_lock_on() {
    is_locked_ = !lock_queue_.empty();
    if (!is_locked_) return;
    const auto next = std::ranges::min_element(lock_queue_, {}, [this](const Scheduler* each) {
      return std::pair(each->to_commit == nullptr, centre_->offers ? each->millicores : 0);
    });
    Scheduler& scheduler = **next;
    lock_queue_.erase(next);
    if (scheduler.to_commit == nullptr) return answer_offer(scheduler);
    Job& job = *std::exchange(scheduler.to_commit, nullptr);
    claim(job);
    release_lock(scheduler, {&job});
  }

  void answer_offer(Scheduler& scheduler) {
    std::vector<Job*> decided;
    double held_s = 0;
    std::erase_if(scheduler.waiting, [&](Job* job) {
      if (job->way != Way::kPessimistic || (!centre_->offers && !decided.empty())) return false;
      const double seconds = decide(*job);
      claim(*job);
      job->timing.blocking_seconds += seconds;
      held_s += seconds;
      decided.push_back(job);
      return true;
    });
    result_.locked_share += counted(held_s) / centre_->duration_s;
    after(held_s, [this, &scheduler, decided] { release_lock(scheduler, decided); });
  }

  void release_lock(Scheduler& scheduler, const std::vector<Job*>& decided) {
    for (Job* job : decided) start_tasks(*job);
    scheduler.is_busy = false;
    dispatch(scheduler);
    after(0, [this] { pass_lock_on(); });
  }

  // Chooses machines as they stand now, and returns how long that takes (equations 2 and 4).
  double decide(Job& job) {
    job.claims = machines_.choose(task_of(job), job.tasks_left, random_);
    double seconds = centre_->job_decision_s + (centre_->task_decision_s * job.tasks_left);
    if (job.attempts++ == 0) {
      job.first_queue_s = now_ - job.arrival.time;
      if (!manager_->fixed && manager_->pace.period_seconds == 0) seconds += centre_->selection_s;
    }
    job.deciding_s += seconds;
    return seconds;
  }

  void claim(Job& job) {
    bool has_conflict = false;
    for (auto& [machine, tasks] : job.claims) {
      const int room = machines_.room_for(task_of(job), machine);
      has_conflict = has_conflict || room < tasks;
      tasks = std::min(tasks, room);
    }
    if (has_conflict && centre_->all_or_nothing) job.claims.clear();
    job.timing.conflicts += has_conflict ? 1 : 0;
    machines_.take(task_of(job), job.claims);
  }

  // The tasks that are left go to the back of their queue, by the way then in force.
  void start_tasks(Job& job) {
    int started = 0;
    for (const TaskClaim& each : job.claims) started += each.tasks;
    job.tasks_left -= started;
    const double millicores = static_cast<double>(started) * task_of(job).millicores;
    schedulers_[job.scheduler].millicores += millicores;
    // Equation 5: power rises in line with use.
    result_.energy_mwh += (centre_->peak_watts - centre_->idle_watts) * millicores / centre_->machine.millicores *
                          counted(job.arrival.duration_s) / kJoulesPerMwh;
    after(job.arrival.duration_s, [this, &job, millicores, claims = std::exchange(job.claims, {})] {
      machines_.release(task_of(job), claims);
      schedulers_[job.scheduler].millicores -= millicores;
    });
    if (job.tasks_left == 0 ||
        job.attempts >= (job.tasks_left == job.arrival.tasks ? kMostIdleAttempts : kMostAttempts))
      return finish(job);
    after(kRetryPauseSeconds, [this, &job] { enqueue(job, selector_.way_in_force()); });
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
  Machines machines_;
  std::vector<Scheduler> schedulers_;  // The first is for service jobs.
  std::deque<Job> jobs_;
  std::size_t batch_jobs_ = 0;
  std::vector<Scheduler*> lock_queue_;
  bool is_locked_ = false;
  std::multimap<double, std::function<void()>> events_;
  double now_ = 0;
  Operation result_;
};

}  // namespace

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
