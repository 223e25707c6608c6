// A plan: moves that would lower the fleet's summed cost. Making one changes nothing.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "service/ledger/transaction.h"
#include "service/scheduler/chain.h"

namespace berth {

inline constexpr std::size_t kMaxPlanMoves = 100'000;

struct PlanRequest {
  std::size_t max_moves = 20;
  double min_gain = 0.02;          // Charged for each move.
  std::vector<std::string> drain;  // Nodes to empty, whatever that costs.
  std::vector<Uuid> only;          // If any are listed, no other workload moves.
  std::set<Uuid> spared;           // These count as cooling down.
  Timestamp now = 0;
  Timestamp cool_down = 600;  // How long a workload stays put after a move, unless its node is drained.
  double time_limit_seconds = 1.5;
  double effort = 1;  // Scales the number of annealing steps.
  std::uint64_t seed = 0;

  [[nodiscard]] bool is_cooling_down(const Consumer& consumer) const {
    return spared.contains(consumer.uuid) || (consumer.moved_at > 0 && now < consumer.moved_at + cool_down);
  }
};

struct PlannedMove {
  Uuid workload;
  std::string name;
  std::string from;
  std::string to;
  float gain = 0;  // In the plan's order. A move that only makes room for later ones may have none.
};

struct Plan {
  std::string chain;
  std::vector<PlannedMove> moves;  // In this order, each fits while both of its ends are held.
  double before = 1;               // Mean slowdown.
  double after = 1;
  double gain = 0;  // By how much the summed cost falls.
  bool drains = false;
  bool rescues = false;  // Its moves are for QoE objectives, and stand even if they raise the summed cost.
  std::vector<std::pair<std::string, std::string>> stranded;  // Workloads left on a drained node, and why.
  std::string reason;                                         // Why it has these moves, or none.
};

// Given the same arguments it gives the same plan, unless the time limit cuts it short. Throws Error.
Plan make_plan(const Fleet& fleet, const Chain& chain, const PlanRequest& request);

// Records the moves as done, after checking each again. Throws Error (conflict) if the plan no longer holds.
void apply_plan(Transaction& transaction, const Chain& chain, const Plan& plan);

// Empty if it may move.
std::string_view why_it_stays(const Fleet& fleet, const Consumer& consumer);

}  // namespace berth
