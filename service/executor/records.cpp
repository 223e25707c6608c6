#include "service/executor/records.h"

#include "base/text.h"
#include "service/plans/rebalancer.h"

namespace berth {

const Table<RunningMove> kRunningMoves("running_move");

namespace {

const Table<ExecutorState> kExecutorStates("executor");
const std::string kOnlyExecutor = "state";

void count_outcome(Transaction& transaction, const MoveOrder& order, const MoveReport& report, std::int64_t most) {
  ExecutorState state = executor_state(transaction.fleet());
  const std::int64_t before = state.failures;
  state.failures = report.state == MoveState::kFailed ? state.failures + 1 : 0;
  if (state.failures >= most && !is_rebalancer_stopped(transaction.fleet())) {
    const std::string why = fmt::format("{} moves failed in a row. The last was of {}: {}", state.failures,
                                        quote(order.move.name), report.detail);
    transaction.events().origin.why = why;
    set_rebalancer_stopped(transaction, true, why);
    state.failures = 0;
  }
  if (state.failures != before) kExecutorStates.put(transaction, kOnlyExecutor, state);
}

}  // namespace

ExecutorState executor_state(const Fleet& fleet) {
  const auto state = kExecutorStates.get(fleet, kOnlyExecutor);
  return state ? *state : ExecutorState();
}

void set_paused(Transaction& transaction, const std::string& why) {
  ExecutorState state = executor_state(transaction.fleet());
  if (state.paused.empty() != why.empty()) {
    transaction.events().origin = {"executor", why};
    transaction.events().add(why.empty() ? "executor_resumed" : "executor_paused", [](JsonWriter& /*out*/) {});
  }
  state.paused = why;
  kExecutorStates.put(transaction, kOnlyExecutor, state);
}

void tell_step(Transaction& transaction, std::string_view kind, const MoveOrder& order, const std::string& detail) {
  const std::string plan = order.plan.id.text();
  const auto approval = kApprovals.get(transaction.fleet(), plan);
  transaction.events().origin = {"executor", order.move.reason.empty() ? order.move.why : order.move.reason};
  transaction.events().add(kind, [&](JsonWriter& out) {
    out.field("workload", order.move.name).field("uuid", order.move.workload);
    out.field("node", order.move.from).field("to", order.move.to);
    out.field("plan", plan).field("approved_by", approval ? approval->by : "");
    if (!detail.empty()) out.field("detail", detail);
  });
}

void record_step(Transaction& transaction, const MoveOrder& order, const MoveReport& report,
                 std::int64_t max_failures) {
  constexpr std::array<std::string_view, 5> kKinds{"step_put_off", "step_started", "step_done", "step_failed",
                                                   "step_skipped"};
  const std::string uuid = order.move.workload.text();
  report_progress(transaction, order.plan, uuid, report.state, report.detail);
  tell_step(transaction, kKinds[static_cast<std::size_t>(report.state)], order, report.detail);
  if (const auto running = kRunningMoves.get(transaction.fleet(), uuid);
      running && running->plan == order.plan.id && report.state != MoveState::kRunning)
    kRunningMoves.drop(transaction, uuid);
  if (report.state == MoveState::kDone || report.state == MoveState::kFailed)
    count_outcome(transaction, order, report, max_failures);
}

void add_executor_gauges(std::vector<Metrics::Family>& families, const Fleet& fleet) {
  const Timestamp now = unix_time();
  const auto running = kRunningMoves.rows(fleet);
  Timestamp longest = 0;
  for (const auto& [uuid, move] : running) longest = std::max(longest, now - move->asked_at);
  const auto add = [&](const char* name, const char* help, auto value) {
    families.push_back({name, help, {{{}, static_cast<double>(value)}}});
  };
  add("executor_halted", "1 while the stop switch is thrown because moves kept failing.",
      !why_rebalancer_stopped(fleet).empty());
  add("executor_paused", "1 while an approved move waits for a stale mirror, sync or sample.",
      !executor_state(fleet).paused.empty());
  add("executor_running_moves", "Moves that the executor has started, and that have not ended.", running.size());
  add("executor_longest_move_seconds", "For how long the oldest of those has run.", longest);
}

}  // namespace berth
