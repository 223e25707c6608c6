// The free room of the Boost paper's machines, and a scheduler's choice among them.
#pragma once

#include <random>

#include "sim/boost/data_centre.h"

namespace berth::sim {

struct TaskClaim {
  std::size_t machine = 0;
  int tasks = 0;
};

class Machines {
 public:
  explicit Machines(const DataCentre& centre);

  // Room for as many of the tasks as fit now, with no machine twice.
  [[nodiscard]] std::vector<TaskClaim> choose(Room task, int tasks, std::mt19937_64& random) const;
  [[nodiscard]] int room_for(Room task, std::size_t machine) const;
  void take(Room task, const std::vector<TaskClaim>& claims) { add(task, claims, -1); }
  void release(Room task, const std::vector<TaskClaim>& claims) { add(task, claims, 1); }

 private:
  [[nodiscard]] std::vector<TaskClaim> first_fit(Room task, int tasks, std::mt19937_64& random) const;
  [[nodiscard]] std::vector<TaskClaim> pack(Room task, int tasks, std::mt19937_64& random) const;
  void add(Room task, const std::vector<TaskClaim>& claims, int sign);

  const DataCentre* centre_;
  std::vector<Room> free_;
};

}  // namespace berth::sim
