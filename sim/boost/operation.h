// The data centre's schedulers at work, as a discrete-event model.
#pragma once

#include <optional>

#include "models/boost/selector.h"
#include "sim/boost/data_centre.h"

namespace berth::sim {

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
