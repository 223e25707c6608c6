// A newcomer that waits for its victims to go. berth deletes none of them.
//
// Its hold is what it needs beyond what they still have, so their room passes to it as they go.
#pragma once

#include "core/json_forms.h"
#include "service/ledger/table.h"
#include "service/scheduler/decision.h"
#include "service/settings/sections.h"

namespace berth {

struct Preemption {
  struct Victim {
    std::string name;
    Uuid uuid;
  };

  Uuid uuid;
  std::string node;
  std::string chain;
  Timestamp expires_at = 0;
  Json body;  // The workload, as it was given.
  Hold claim;
  std::vector<Victim> victims;
  Workload workload;
};

void json_fields(const auto& field, ConstOrNot<Preemption::Victim> auto& victim) {
  field("name", victim.name);
  field("uuid", victim.uuid);
}

extern const Table<Preemption> kPreemptions;  // By the newcomer's name.

[[nodiscard]] bool is_promised(const Fleet& fleet, const Uuid& victim);

// What a search on a snapshot has found, so that the writer need look at one node only.
struct Foresight {
  Uuid node;
  std::size_t victims = 0;
  bool is_hopeless = false;
  bool may_retry = true;  // If that node will no longer do, `preempt` then throws Rehearsal::Overtaken.
};
Foresight foresee_preemption(const Fleet& fleet, const Chain& chain, const Workload& workload);

// For a workload that found no room. `body` is its JSON. Nothing if no victims would help.
std::optional<Decision> preempt(Transaction& transaction, const Chain& chain, const Workload& workload,
                                const std::string& body, Timestamp expires_at, const Foresight& foresight);
// The decision that stands, if one of this name waits. Throws Error if it has another body.
std::optional<Decision> pending_preemption(const Fleet& fleet, const Chain& chain, const Workload& workload);

// Brings its hold up to date, places it if it can be, and gives up once its time has passed.
void advance_preemption(Transaction& transaction, const Sections& config, const std::string& name);
// For a victim that has changed or gone.
void note_victim(Transaction& transaction, const Sections& config, const Uuid& victim);
// False if none of that name waits.
bool cancel_preemption(Transaction& transaction, const std::string& name, std::string_view why);

}  // namespace berth
