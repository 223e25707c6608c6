// A rolling maintenance's life: it closes and opens its nodes, and plans each round when its turn comes.
#pragma once

#include "service/ledger/writer.h"
#include "service/plans/plan_store.h"
#include "service/settings/sections.h"

namespace berth {

struct MaintenanceRound {
  std::vector<std::string> nodes;
  std::vector<PlannedMove> moves;
  std::string plan;  // Its id, once the round has begun.
  std::int64_t copied_mb = 0;
  std::int64_t seconds = 0;  // An estimate of the time for copying.
};

enum class MaintenanceState : std::uint8_t { kRunning, kDone, kCancelled };
inline constexpr std::array<std::string_view, 3> kMaintenanceStateNames{"running", "done", "cancelled"};

struct Maintenance {
  Uuid id;
  Timestamp time = 0;
  MaintenanceState state = MaintenanceState::kRunning;
  std::string chain;
  std::string survive = "node";
  std::int64_t max_at_once = 1;
  std::vector<std::string> pending;  // Their round has not begun.
  std::vector<std::string> out;      // They are closed, and not yet said to be back.
  std::vector<std::string> done;
  std::vector<std::string> stay_closed;  // They were closed before their round.
  std::map<std::string, std::string> left;
  std::vector<MaintenanceRound> rounds;  // Those that have begun. Their moves are in their plans.
};

void json_fields(const auto& field, ConstOrNot<MaintenanceRound> auto& round) {
  field("nodes", round.nodes);
  field("moves", round.moves);
  field.unless_empty("plan", round.plan);
  field("copied_mb", round.copied_mb);
  field("seconds", round.seconds);
}

void json_fields(const auto& field, ConstOrNot<Maintenance> auto& maintenance) {
  field("id", maintenance.id);
  field("time", maintenance.time);
  field.choice("state", maintenance.state, kMaintenanceStateNames);
  field("chain", maintenance.chain);
  field("survive", maintenance.survive);
  field("max_at_once", maintenance.max_at_once);
  field("pending", maintenance.pending);
  field("out", maintenance.out);
  field("done", maintenance.done);
  field("stay_closed", maintenance.stay_closed);
  field("left", maintenance.left);
  field("rounds", maintenance.rounds);
}

extern const Table<Maintenance> kMaintenances;  // By id.

// Throws Error if there is none.
Maintenance require_maintenance(const Fleet& fleet, std::string_view id);

// Adds every round that is to come, as if each went as planned. Throws Error (conflict) if another maintenance has one
// of its nodes.
Maintenance foresee_rounds(const Fleet& fleet, const Sections& config, Maintenance maintenance);

// These return it as it is then stored. They plan on the calling thread, and then wait for the writer.
Maintenance begin_maintenance(Writer& writer, const Origin& origin, const Sections& config, Maintenance maintenance);
Maintenance return_node(Writer& writer, const Origin& origin, const Sections& config, std::string_view id,
                        std::string_view node);
// It opens the nodes that still run workloads. An empty one may be in pieces, so it stays closed.
Maintenance call_off_maintenance(Writer& writer, const Origin& origin, std::string_view id);

}  // namespace berth
