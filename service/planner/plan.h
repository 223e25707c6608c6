// A plan: moves towards a goal, after those that a drain or a broken rule demands. Making one changes nothing.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "service/ledger/transaction.h"
#include "service/scheduler/fit.h"

namespace berth {

inline constexpr std::size_t kMaxPlanMoves = 100'000;
// Costs are in units of slowdown, and floats lose about this much over a long search.
inline constexpr double kNoticeableGain = 1e-4;

inline constexpr std::string_view kRescueCause = "qoe";
inline constexpr std::string_view kEvacuate = "evacuate";

// What other plans, and moves that failed, forbid a workload.
struct Restraint {
  std::string why_it_stays;  // Empty if it may move.
  decltype(Kept::barred) barred;
};

struct PlanRequest {
  std::string goal = "slowdown";  // Empty for a drain alone, which mends no rule either.
  std::size_t max_moves = 20;
  double min_gain = 0.02;                        // What a move must earn, before what it copies counts.
  double max_slowdown = 0;                       // For a node that takes workloads in. 0 leaves it to the goal.
  std::vector<std::string> drain;                // Nodes to empty, whatever that costs.
  std::vector<Uuid> only;                        // If any are listed, no other workload moves.
  std::set<Uuid> spared;                         // These count as cooling down.
  std::multimap<Uuid, std::string> left_lately;  // A goal does not send a workload back to such a node.
  std::map<Uuid, Restraint> restraints;
  std::optional<Symbol> survive =
      Symbol();                    // The scope of the failures that the goal keeps room for; empty for a node.
  std::size_t max_per_source = 2;  // Moves of one wave.
  std::size_t max_per_target = 2;
  Timestamp now = 0;
  Timestamp cool_down = 600;  // How long a workload stays put after a move, unless a drain or a rule needs it.
  double time_limit_seconds = 1.5;
  double effort = 1;  // Scales the number of annealing steps.
  std::uint64_t seed = 0;
  std::optional<Workload> wanted;  // For `defragment`, with how many more should fit; 0 is as many as can.
  std::int64_t wanted_count = 0;
  std::vector<Symbol> sticky_projects;
  std::int64_t sticky_above_mb = 0;  // 0 makes no workload sticky.

  [[nodiscard]] bool is_sticky(const Consumer& consumer) const;
  [[nodiscard]] bool is_cooling_down(const Consumer& consumer) const {
    return spared.contains(consumer.uuid) || (consumer.moved_at > 0 && now < consumer.moved_at + cool_down);
  }
  // What moving it must earn: twice as much if it copies 64 GiB.
  [[nodiscard]] double price_of(const Fleet& fleet, const Consumer& consumer) const;
};

struct PlannedMove {
  Uuid workload;
  std::string name;
  std::string from;
  std::string to;
  float gain = 0;  // In the plan's order. A move that only makes room for later ones may have none.
  std::int64_t wave = 1;
  std::string why;                // "drain", "evacuate", "rule", "room" or the goal.
  std::string reason;             // The same in a sentence.
  AmountsByProvider allocations;  // Empty if the target is a single provider.
};

// A node's cores over a day, both in per cent.
struct CoreUse {
  float load = NAN;  // CPU time wanted, of what its cores can give.
  float wait = NAN;  // CPU time waited for, of that wanted.
  float wanted_cores = 0;
};

struct NodeChange {
  std::string node;
  CoreUse before;
  CoreUse after;
};

struct Plan {
  std::string chain;
  std::string goal;
  // By wave. Those of one wave fit while all of their ends are held, once the waves before are done.
  std::vector<PlannedMove> moves;
  double before = 1;  // Mean slowdown.
  double after = 1;
  double gain = 0;            // By how much the summed cost falls.
  double score_before = NAN;  // By the goal's own measure, if it has one.
  double score_after = NAN;
  bool drains = false;
  bool rescues = false;  // Its moves are for QoE objectives, and stand even if they raise the summed cost.
  std::vector<std::pair<std::string, std::string>> stranded;  // Workloads that should have moved, and why they stay.
  std::vector<std::string> drained;
  std::vector<std::string> switch_off;  // Nodes that a consolidation leaves empty.
  std::vector<NodeChange> predicted;    // For the nodes that it touches, if they have samples.
  std::string reason;                   // Why it has these moves, or none.
  std::string survive = "none";
  std::vector<std::string> uncovered;  // Domains that could fail before, and cannot after the moves that it must make.
  bool timed_out = false;
  std::vector<Amount> room_for;  // The size for which `defragment` makes room.

  void say(std::string_view sentence) {
    if (!sentence.empty()) reason.append(reason.empty() ? "" : " ").append(sentence);
  }
};

// Given the same arguments it gives the same plan, unless the time limit cuts it short. Throws Error.
Plan make_plan(Fleet fleet, const Chain& chain, const PlanRequest& request);

// Throws Error for a chain whose costs cannot be summed.
void check_chain_for_plans(const Chain& chain);

// Why no plan may move it; empty if one may.
std::string_view why_it_stays(const Fleet& fleet, const Consumer& consumer);

// These two are for a private copy of the fleet.
void set_closed(Fleet& fleet, NodeId node, bool is_closed);
// Closes them, and returns them. Throws Error for a name that is no node's.
std::vector<NodeId> close_nodes(Fleet& fleet, std::span<const std::string> names);

}  // namespace berth
