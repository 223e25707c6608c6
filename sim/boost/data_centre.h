// The Boost paper's data centre (sections 3 and 5.1), as a discrete-event model.
#pragma once

#include <optional>
#include <vector>

#include "models/boost/selector.h"

namespace berth::sim {

struct JobKind {
  double mean_tasks = 0;
  double mean_duration_s = 0;
  int task_millicores = 0;
};

struct DataCentre {
  int machines = 0;
  int machine_millicores = 0;
  int favoured_machines = 0;  // A search takes the first room that it finds, from a random one of the first so many.
  int batch_schedulers = 0;   // Service jobs have one more to themselves.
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

struct Manager {
  std::optional<Way> fixed;  // Or else Boost, at this pace.
  Selector::Pace pace;
};

struct Operation {
  // An entry for each batch job that was scheduled in full.
  std::vector<double> first_queue_s;
  std::vector<double> whole_queue_s;
  std::vector<double> scheduling_s;
  std::vector<double> makespan_s;
  double timed_out_share = 0;
  double optimistic_share = 0;
  double locked_share = 0;  // Of the time.
  double conflicts = 0;
  double energy_mwh = 0;
  std::optional<double> r_squared;  // Of the worse of Boost's last two models.
};

// As in the paper, Boost first trains on another trace: the start of `earlier_jobs`.
Operation operate(const DataCentre& centre, const std::vector<JobArrival>& earlier_jobs,
                  const std::vector<JobArrival>& jobs, const Manager& manager, std::uint64_t seed);

}  // namespace berth::sim
