// The Boost paper's data centre (sections 3 and 5.1), completed from its authors' simulator, and its jobs.
#pragma once

#include <cstdint>
#include <vector>

namespace berth::sim {

struct Room {
  int millicores = 0;
  int memory_mb = 0;
};

struct JobKind {
  double mean_tasks = 0;
  double mean_duration_s = 0;
  Room task;
};

struct DataCentre {
  int machines = 0;
  Room machine;
  double start_fill = 0;  // Of every machine, by work that stays.
  // At 0 schedulers pack. Else a search takes the first room that it finds, from a random one of the first so many.
  int favoured_machines = 0;
  int batch_schedulers = 0;     // Service jobs have one more to themselves.
  bool all_or_nothing = false;  // If not, a commit keeps the tasks that still fit.
  bool day_and_night = false;
  bool offers = false;  // The lock is held for a scheduler's whole queue, rather than for one job.
  double duration_s = 0;
  double job_decision_s = 0;
  double task_decision_s = 0;
  double selection_s = 0;  // What Boost adds to a job when it chooses for each.
  double idle_watts = 0;
  double peak_watts = 0;
  JobKind batch;
  JobKind service;
};

struct JobArrival {
  double time = 0;
  bool is_batch = false;
  int tasks = 0;
  double duration_s = 0;
};

// In order of time. Gaps are Weibull with shape 0.5, and service jobs are a tenth as frequent.
std::vector<JobArrival> draw_jobs(const DataCentre& centre, double mean_batch_gap_s, std::uint64_t seed);

}  // namespace berth::sim
