// Whether a move of an approved plan may start now. It reads a snapshot, and changes nothing.
#pragma once

#include "service/executor/records.h"

namespace berth {

// Why the plan's settings, the stop switch, or a limit hold the move back; empty if none does.
std::string limit_on(const Fleet& fleet, const Sections& config, const Approval& approval, const MoveOrder& order,
                     Timestamp now);

// Which of the cloud's services berth has not read lately; empty if it has read all.
std::string stale_source(const Fleet& fleet, const Sections& config, Timestamp now);
// Whether the move is made for the sake of measured use, as opposed to a drain, a rule or an undoing.
bool rests_on_samples(const MoveOrder& order);

// Why the move has lost its point, since one that it counted on was not made; empty if it has not.
std::string lost_ground(const MoveOrder& order, std::span<const MoveProgress> progress);
// Why the ledger would refuse the move, with those that run counted in; empty if it would not.
std::string ledgers_objection(const Fleet& fleet, const Sections& config, const MoveOrder& order);

}  // namespace berth
