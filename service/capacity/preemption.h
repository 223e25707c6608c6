// A newcomer that waits for its victims to go. berth deletes none of them.
//
// Its hold is what it needs beyond what they still have, so their room passes to it as they go.
#pragma once

#include "service/config/config.h"
#include "service/ledger/transaction.h"
#include "service/scheduler/decision.h"

namespace berth {

inline const std::string kPreemptionDocuments = "preemption";

[[nodiscard]] bool is_promised(const Fleet& fleet, const Uuid& victim);

// For a workload that found no room. `body` is its JSON. Nothing if no victims would help.
std::optional<Decision> preempt(Transaction& transaction, const Chain& chain, const Workload& workload,
                                const std::string& body, Timestamp expires_at);
// The decision that stands, if one of this name waits. Throws Error if it has another body.
std::optional<Decision> pending_preemption(const Fleet& fleet, const Chain& chain, const Workload& workload);

// Brings its hold up to date, places it if it can be, and gives up once its time has passed.
void advance_preemption(Transaction& transaction, const Config& config, const std::string& name);
// For a victim that has changed or gone.
void note_victim(Transaction& transaction, const Config& config, const Uuid& victim);
// False if none of that name waits.
bool cancel_preemption(Transaction& transaction, const std::string& name, std::string_view why);

}  // namespace berth
