// The executor's state. All of it is in the ledger, so that a restart or a new leader goes on where the last one was.
#pragma once

#include "service/executor/driver.h"
#include "service/plans/approval.h"

namespace berth {

// A move that has been committed, and may have been asked of the cloud. It is written before the request is sent.
struct RunningMove {
  Uuid plan;
  std::string from;
  std::string to;
  std::string receipt;
  Timestamp asked_at = 0;
  bool is_aborting = false;
};

struct ExecutorState {
  std::int64_t failures = 0;  // Of the last moves, in a row.
  std::string paused;         // What is too stale for a move to start; empty if nothing is.
};

void json_fields(const auto& field, ConstOrNot<RunningMove> auto& move) {
  field("plan", move.plan);
  field("from", move.from);
  field("to", move.to);
  field("receipt", move.receipt);
  field("asked_at", move.asked_at);
  field("aborting", move.is_aborting);
}

void json_fields(const auto& field, ConstOrNot<ExecutorState> auto& state) {
  field("failures", state.failures);
  field.unless_empty("paused", state.paused);
}

extern const Table<RunningMove> kRunningMoves;  // By the workload's UUID, since it runs in one plan at a time.

ExecutorState executor_state(const Fleet& fleet);
// With an event, if that is news.
void set_paused(Transaction& transaction, const std::string& why);

// Tells the feed of a step, with its plan, its reason and who approved.
void tell_step(Transaction& transaction, std::string_view kind, const MoveOrder& order, const std::string& detail);
// Stores a move's new state, and tells the feed. The `max_failures`th failure in a row throws the stop switch.
void record_step(Transaction& transaction, const MoveOrder& order, const MoveReport& report, std::int64_t max_failures);

void add_executor_gauges(std::vector<Metrics::Family>& families, const Fleet& fleet);

}  // namespace berth
