#include "service/executor/execution.h"

#include "base/log.h"
#include "base/secrecy.h"
#include "service/executor/admission.h"
#include "service/ledger/cloud_records.h"
#include "service/placing/registration.h"
#include "service/plans/executor_config.h"
#include "service/plans/maintenance.h"
#include "service/plans/rebalancer.h"

namespace berth {
namespace {

// An older plan of the rebalancer's was made while nobody meant to carry it out.
constexpr Timestamp kFreshPlanSeconds = 300;
constexpr int kMostUnheardRequests = 3;

MoveProgress progress_of_move(const Fleet& fleet, const MoveOrder& order) {
  return progress_of(fleet, order.plan, order.move);
}

bool is_cancelled(const Fleet& fleet, const StoredPlan& stored) {
  const auto approval = kApprovals.get(fleet, stored.id.text());
  return !approval || approval->is_cancelled;
}

}  // namespace

Driver* Execution::driver_of(const Fleet& fleet, const std::string& node) const {
  const Node* found = fleet.find_node(node);
  const auto driver = std::ranges::find_if(around_.drivers, [&](Driver* each) { return found && each->runs(*found); });
  return driver != around_.drivers.end() ? *driver : nullptr;
}

bool Execution::is_taken_unasked(const StoredPlan& stored) const {
  return !stored.was_asked_for() &&
         (config_->of<ExecutorConfig>().mode == "automatic" ||
          std::ranges::any_of(around_.drivers, [&](Driver* each) { return each->takes_unasked(stored); }));
}

void Execution::write(const Writer::Job& job) const {
  around_.writer->run([&](Transaction& transaction) {
    if (!around_.is_leader()) fail(Fault::kUnavailable, "this replica no longer leads");
    transaction.events().origin.by = "executor";
    job(transaction);
  });
}

std::string Execution::attempt(const std::function<void()>& calls) {
  try {
    calls();
    return "";
  } catch (const Error& error) {
    const std::string trouble = without_declared_secrets(error.what());
    if (std::exchange(last_trouble_, trouble) != trouble)
      log(LogLevel::kWarning, "executor: {}; trying again", trouble);
    return trouble;
  }
}

void Execution::tick(const Sections& config, Timestamp now) {
  config_ = &config;
  now_ = now;
  paused_.clear();
  approve_by_settings();
  const bool is_on = config.of<ExecutorConfig>().is_on();
  if (is_on) {
    approve_rounds();
    for (const auto& row : kRunningMoves.rows(*around_.writer->snapshot()))
      attempt([&] { follow(row.first, *row.second); });
    open_nodes();
  }
  auto approvals = kApprovals.rows(*around_.writer->snapshot());
  std::ranges::stable_sort(approvals, {}, [](const auto& row) { return row.second->time; });
  bool follows_another = false;
  for (const auto& row : approvals) {
    const Approval& approval = *row.second;
    const auto stored = approval.is_over ? nullptr : kPlans.get(*around_.writer->snapshot(), row.first);
    if (!stored || !(approval.is_automatic ? is_taken_unasked(*stored) : is_on)) continue;
    std::string waits_for;
    const std::string trouble = attempt([&] { waits_for = advance(*stored, approval, follows_another); });
    if (!trouble.empty()) waits_for = trouble;
    const auto progress = progress_of(*around_.writer->snapshot(), *stored);
    const bool is_over = trouble.empty() && std::ranges::all_of(progress, &MoveProgress::has_ended);
    follows_another |= !is_over;
    if (!is_over && waits_for == approval.waits_for) continue;
    write([&](Transaction& transaction) {
      amend_approval(transaction, row.first, [&](Approval& each) {
        each.is_over = is_over;
        each.waits_for = is_over ? "" : waits_for;
      });
    });
    if (is_over) reviewed_.erase(stored->id);
  }
  if (!follows_another) refused_since_.clear();
  if (paused_ == executor_state(*around_.writer->snapshot()).paused) return;
  if (!paused_.empty()) log(LogLevel::kWarning, "executor: no move starts, as {}", paused_);
  write([&](Transaction& transaction) { set_paused(transaction, paused_); });
}

void Execution::approve_by_settings() {
  const Snapshot fleet = around_.writer->snapshot();
  for (const auto& stored : live_plans(*fleet)) {
    if (stored->applied || stored->time < now_ - kFreshPlanSeconds || kApprovals.has(*fleet, stored->id.text()) ||
        !is_taken_unasked(*stored))
      continue;
    const auto is_untouched = [&](const Fleet& tip) {
      return !kApprovals.has(tip, stored->id.text()) &&
             std::ranges::none_of(progress_of(tip, *stored),
                                  [](const MoveProgress& each) { return each.is_reported || each.was_called_off(); });
    };
    if (!is_untouched(*fleet)) continue;
    write([&](Transaction& transaction) {
      if (is_untouched(transaction.fleet())) approve_plan(transaction, *stored, {"configuration", now_, true});
    });
  }
}

void Execution::approve_rounds() {
  const Snapshot fleet = around_.writer->snapshot();
  for (const auto& [id, maintenance] : kMaintenances.rows(*fleet)) {
    const auto whole = maintenance->state == MaintenanceState::kRunning ? kApprovals.get(*fleet, id) : nullptr;
    const auto round =
        whole && !maintenance->rounds.empty() ? kPlans.get(*fleet, maintenance->rounds.back().plan) : nullptr;
    if (!round || round->applied || kApprovals.has(*fleet, round->id.text())) continue;
    write([&](Transaction& transaction) {
      if (!kApprovals.has(transaction.fleet(), round->id.text())) approve_plan(transaction, *round, {whole->by, now_});
    });
  }
}

void Execution::follow(const std::string& workload, const RunningMove& running) {
  const Snapshot fleet = around_.writer->snapshot();
  const auto stored = kPlans.get(*fleet, running.plan.text());
  const PlannedMove* move = stored ? move_of(stored->plan, workload) : nullptr;
  // An operator may end a move that the cloud never does, by reporting it as failed.
  if (move == nullptr || progress_of(*fleet, *stored, *move).state != MoveState::kRunning)
    return write([&](Transaction& transaction) { kRunningMoves.drop(transaction, workload); });
  const MoveOrder order{*stored, *move, running.receipt};
  Driver* driver = driver_of(*fleet, move->from);
  if (driver == nullptr) driver = driver_of(*fleet, move->to);
  if (driver == nullptr) return;
  MoveReport report = driver->look(order);
  const bool is_called_off = is_cancelled(*fleet, *stored);
  if (report.state == MoveState::kRunning) {
    if (!is_called_off || running.is_aborting || !driver->abort(order)) return;
    return write([&](Transaction& transaction) {
      const auto known = kRunningMoves.get(transaction.fleet(), workload);
      if (!known || known->plan != running.plan) return;
      RunningMove aborting = *known;
      aborting.is_aborting = true;
      kRunningMoves.put(transaction, workload, aborting);
      tell_step(transaction, "step_aborting", order, "");
    });
  }
  if (report.state == MoveState::kWaiting) {
    // The request may still be on its way, from this replica or from the last leader.
    if (now_ < running.asked_at + config_->of<ExecutorConfig>().patience) return;
    const bool gives_up = ++unheard_requests_[{running.plan, move->workload}] >= kMostUnheardRequests;
    report = {gives_up ? MoveState::kFailed : MoveState::kWaiting, "the cloud shows no trace of the request"};
    if (is_called_off) report = {MoveState::kSkipped, std::string(kCancelled)};
  } else if (report.state == MoveState::kFailed && running.is_aborting) {
    report = {MoveState::kSkipped, "it was aborted"};
  }
  finish(order, report);
}

void Execution::finish(const MoveOrder& order, const MoveReport& report) {
  const bool was_stopped = is_rebalancer_stopped(*around_.writer->snapshot());
  bool is_recorded = false;
  write([&](Transaction& transaction) {
    // Another leader may have ended the move, or asked for it afresh, since this one looked.
    const auto running = kRunningMoves.get(transaction.fleet(), order.move.workload.text());
    const bool is_committed = running && running->plan == order.plan.id;
    const MoveProgress known = progress_of_move(transaction.fleet(), order);
    if (order.receipt.empty() ? is_committed || (known.has_ended() && (known.is_reported || known.was_called_off()))
                              : !is_committed || running->receipt != order.receipt)
      return;
    const bool ends = report.state == MoveState::kWaiting && is_cancelled(transaction.fleet(), order.plan);
    record_step(transaction, order, ends ? MoveReport{MoveState::kSkipped, std::string(kCancelled)} : report,
                config_->of<ExecutorConfig>().max_failures);
    is_recorded = true;
  });
  if (!is_recorded || report.state == MoveState::kWaiting) return;
  refused_since_.erase({order.plan.id, order.move.workload});
  unheard_requests_.erase({order.plan.id, order.move.workload});
  const std::string state(kMoveStateNames[static_cast<std::size_t>(report.state)]);
  around_.metrics->counter("executor_moves_total", "Moves that the executor has seen end.", {{"result", state}}).add();
  log(report.state == MoveState::kFailed ? LogLevel::kWarning : LogLevel::kInfo, "the move of {} to {} is {}{}{}",
      quote(order.move.name), quote(order.move.to), state, report.detail.empty() ? "" : ": ", report.detail);
  if (const std::string why = why_rebalancer_stopped(*around_.writer->snapshot()); !was_stopped && !why.empty())
    log(LogLevel::kError, "executor: the stop switch is thrown, as {}", why);
}

void Execution::open_nodes() {
  const Snapshot fleet = around_.writer->snapshot();
  for (const auto& row : kClosedNodes.rows(*fleet)) {
    const std::string& name = row.first;
    const Node* node = fleet->find_node(name);
    if (node != nullptr && !row.second->is_to_open) continue;
    attempt([&] {
      if (Driver* driver = driver_of(*fleet, name)) driver->open(*node);
      write([&](Transaction& transaction) {
        if (kClosedNodes.get(transaction.fleet(), name) == row.second) kClosedNodes.drop(transaction, name);
      });
    });
  }
}

// The cloud's own scheduler would otherwise go on filling a node that is being emptied.
void Execution::close_nodes(const StoredPlan& stored) {
  const std::string id = stored.id.text();
  for (const std::string& name : stored.plan.drained) {
    const Snapshot fleet = around_.writer->snapshot();
    Driver* driver = driver_of(*fleet, name);
    const auto known = kClosedNodes.get(*fleet, name);
    if (driver == nullptr || (known && known->plan == id && (known->is_done || known->is_to_open))) continue;
    const auto note = [&](bool is_done) {
      write([&](Transaction& transaction) {
        if (!is_done) set_node_open(transaction, name, false);
        kClosedNodes.put(transaction, name, {id, is_done, is_done && is_being_opened(transaction.fleet(), name)});
      });
    };
    note(false);
    driver->close(*fleet->find_node(name), id);
    note(true);
  }
}

std::string Execution::advance(const StoredPlan& stored, const Approval& approval, bool follows_another) {
  const Snapshot fleet = around_.writer->snapshot();
  const auto& moves = stored.plan.moves;
  const auto progress = progress_of(*fleet, stored);
  const auto first_open = std::ranges::find_if_not(progress, &MoveProgress::has_ended);
  if (approval.is_cancelled || (first_open == progress.end() && !moves.empty())) return "";
  const auto skip = [&](std::size_t at, const std::string& why) {
    if (progress[at].state == MoveState::kWaiting) finish({stored, moves[at]}, {MoveState::kSkipped, why});
  };
  if (has_lapsed(approval, progress, now_)) {
    for (std::size_t at = 0; at < moves.size(); ++at) skip(at, "it waited so long that its approval lapsed");
    return "";
  }
  if (is_rebalancer_stopped(*fleet)) return "the stop switch is thrown";
  const bool has_begun = std::ranges::any_of(progress, &MoveProgress::began_at);
  if (!has_begun && std::ranges::none_of(progress, &MoveProgress::was_called_off)) close_nodes(stored);
  if (moves.empty()) return "";
  if (!has_begun && now_ > approval.time + kFreshPlanSeconds && !follows_another &&
      stale_source(*fleet, *config_, now_).empty() && reviewed_.insert(stored.id).second) {
    const Review review = review_plan(*fleet, config_->of<Chains>().named_or_default(stored.plan.chain), stored.plan);
    if (review.has_lost_its_gain) {
      for (const auto& [at, why] : review.stale) skip(at, why);
      return "";
    }
  }
  std::string waits_for;
  const std::int64_t wave = moves[first_open - progress.begin()].wave;
  for (std::size_t at = first_open - progress.begin(); at < moves.size() && moves[at].wave == wave; ++at) {
    if (progress[at].state != MoveState::kWaiting) continue;
    if (const std::string why = lost_ground({stored, moves[at]}, progress); !why.empty()) {
      skip(at, why);
    } else if (std::string cause = try_to_start({stored, moves[at]}, approval, follows_another); waits_for.empty()) {
      waits_for = std::move(cause);
    }
  }
  return waits_for;
}

std::string Execution::why_stale(const Fleet& fleet, const MoveOrder& order) const {
  if (std::string source = stale_source(fleet, *config_, now_); !source.empty()) return source;
  const Timestamp most = config_->of<ExecutorConfig>().max_sample_age;
  const Timestamp last = rests_on_samples(order) ? around_.last_sample(fleet, order.move) : 0;
  if (last == 0 || last >= now_ - most) return "";
  return fmt::format("{} has had no sample for over {}", quote(order.move.from), span_in_words(most));
}

std::string Execution::try_to_start(const MoveOrder& order, const Approval& approval, bool follows_another) {
  const Snapshot fleet = around_.writer->snapshot();
  if (is_cancelled(*fleet, order.plan)) return "";
  if (std::string limit = limit_on(*fleet, *config_, approval, order, now_); !limit.empty()) return limit;
  if (std::string stale = why_stale(*fleet, order); !stale.empty()) return paused_ = std::move(stale);
  Driver* driver = driver_of(*fleet, order.move.from);
  if (driver == nullptr) return fmt::format("no driver runs the node {}", quote(order.move.from));
  MoveReport report;
  if (order.move.why == kEvacuate) {
    // Starting it anew while its host may still run it would ruin its disks.
    report = {MoveState::kSkipped, "its host is down: fence that, and then evacuate it to " + quote(order.move.to)};
  } else if (std::string why = ledgers_objection(*fleet, *config_, order); !why.empty()) {
    // The ledger may be behind the cloud, and an earlier plan may yet free the room.
    const Timestamp since = refused_since_.try_emplace({order.plan.id, order.move.workload}, now_).first->second;
    if (follows_another || now_ < since + config_->of<ExecutorConfig>().patience)
      return fmt::format("{} cannot move yet: {}", quote(order.move.name), why);
    report = {MoveState::kSkipped, std::move(why)};
  } else {
    MoveOrder committed = order;
    report = driver->start(order, [&](const std::string& receipt) {
      if (commit(order, receipt)) committed.receipt = receipt;
      return !committed.receipt.empty();
    });
    if (report.state > MoveState::kRunning) finish(committed, report);
    return report.state == MoveState::kWaiting ? report.detail : "";
  }
  finish(order, report);
  return "";
}

// The last word is the writer's, since a cancel, the stop switch or another leader may have come in between.
bool Execution::commit(const MoveOrder& order, const std::string& receipt) {
  bool is_committed = false;
  write([&](Transaction& transaction) {
    const Fleet& tip = transaction.fleet();
    const auto approval = kApprovals.get(tip, order.plan.id.text());
    if (!approval || approval->is_cancelled || progress_of_move(tip, order).state != MoveState::kWaiting ||
        !limit_on(tip, *config_, *approval, order, now_).empty())
      return;
    record_step(transaction, order, {MoveState::kRunning}, config_->of<ExecutorConfig>().max_failures);
    kRunningMoves.put(transaction, order.move.workload.text(),
                      {order.plan.id, order.move.from, order.move.to, receipt, now_});
    is_committed = true;
  });
  if (is_committed)
    log(LogLevel::kInfo, "moving {} from {} to {}", quote(order.move.name), quote(order.move.from),
        quote(order.move.to));
  return is_committed;
}

}  // namespace berth
