#include "sim/boost/machines.h"

#include <algorithm>
#include <cmath>

namespace berth::sim {
namespace {

// As in the authors' simulator, a task goes to a random one of the fullest machines that leave a margin.
constexpr double kPackingMargin = 0.07;
constexpr double kFullestShare = 0.05;

Room share_of(Room room, double share) {
  return {static_cast<int>(std::lround(room.millicores * share)),
          static_cast<int>(std::lround(room.memory_mb * share))};
}

int tasks_within(Room room, Room task) {
  return std::max(std::min(room.millicores / task.millicores, room.memory_mb / task.memory_mb), 0);
}

}  // namespace

Machines::Machines(const DataCentre& centre)
    : centre_(&centre), free_(centre.machines, share_of(centre.machine, 1 - centre.start_fill)) {}

int Machines::room_for(Room task, std::size_t machine) const { return tasks_within(free_[machine], task); }

std::vector<TaskClaim> Machines::choose(Room task, int tasks, std::mt19937_64& random) const {
  return centre_->favoured_machines > 0 ? first_fit(task, tasks, random) : pack(task, tasks, random);
}

std::vector<TaskClaim> Machines::first_fit(Room task, int tasks, std::mt19937_64& random) const {
  std::vector<TaskClaim> claims;
  const std::size_t first = random() % centre_->favoured_machines;
  for (std::size_t step = 0; step < free_.size() && tasks > 0; ++step) {
    const std::size_t machine = (first + step) % free_.size();
    const int taken = std::min(tasks, room_for(task, machine));
    if (taken > 0) claims.push_back({machine, taken});
    tasks -= taken;
  }
  return claims;
}

std::vector<TaskClaim> Machines::pack(Room task, int tasks, std::mt19937_64& random) const {
  struct Candidate {
    int room = 0;
    TaskClaim claim;
  };
  const Room margin = share_of(centre_->machine, kPackingMargin);
  std::vector<Candidate> candidates;
  for (std::size_t machine = 0; machine < free_.size(); ++machine) {
    const Room free = free_[machine];
    const int room = tasks_within({free.millicores - margin.millicores, free.memory_mb - margin.memory_mb}, task);
    if (room > 0) candidates.push_back({room, {machine}});
  }
  std::ranges::stable_sort(candidates, {}, &Candidate::room);
  const auto fullest = static_cast<std::size_t>(std::ceil(kFullestShare * centre_->machines));
  // Those before `open` have no room left.
  for (std::size_t open = 0; tasks > 0 && open < candidates.size(); --tasks) {
    Candidate& chosen = candidates[open + (random() % std::min(fullest, candidates.size() - open))];
    if (++chosen.claim.tasks == chosen.room) std::swap(chosen, candidates[open++]);
  }
  std::vector<TaskClaim> claims;
  for (const Candidate& candidate : candidates) {
    if (candidate.claim.tasks > 0) claims.push_back(candidate.claim);
  }
  return claims;
}

void Machines::add(Room task, const std::vector<TaskClaim>& claims, int sign) {
  for (const auto& [machine, tasks] : claims) {
    free_[machine].millicores += sign * tasks * task.millicores;
    free_[machine].memory_mb += sign * tasks * task.memory_mb;
  }
}

}  // namespace berth::sim
