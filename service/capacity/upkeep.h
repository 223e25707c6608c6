// Keeps moves, reservations, pre-emptions, the history of use and the feed true as workloads go and time passes.
#pragma once

#include "service/jobs/job.h"
#include "service/ledger/writer.h"
#include "service/settings/sections.h"

namespace berth {

// After each job: passes the room that it freed to whoever it is promised to.
void pass_room_on(Transaction& transaction, const Sections& config);

}  // namespace berth
