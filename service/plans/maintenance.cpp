#include "service/plans/maintenance.h"

#include "service/capacity/failover_report.h"
#include "service/placing/registration.h"
#include "service/planner/failover_check.h"
#include "service/planner/rounds.h"
#include "service/planner/waves.h"
#include "service/plans/failed_moves.h"
#include "service/plans/moves_config.h"
#include "service/plans/other_plans.h"
#include "service/plans/progress.h"
#include "service/plans/retention.h"
#include "service/scheduler/decision.h"

namespace berth {

const Table<Maintenance> kMaintenances("maintenance");

namespace {

// Half of a link of ten gigabits, for a node whose own is not known.
constexpr double kUsualCopyBytes = 625e6;
constexpr std::size_t kKeptMaintenances = 20;
constexpr int kMaintenanceAttempts = 8;

PlanRequest request_for(const Fleet& fleet, const Sections& config, const Maintenance& maintenance) {
  PlanRequest request = config.of<MovesConfig>().plan_request(unix_time());
  request.goal.clear();
  request.restraints = restraints_after_failures(fleet, request.now);
  request.survive = maintenance.survive == "none" ? std::nullopt
                                                  : std::optional(failure_scope(fleet, maintenance.survive, "survive"));
  return request;
}

std::vector<NodeId> pending_nodes(const Fleet& fleet, const Maintenance& maintenance) {
  std::vector<NodeId> nodes;
  for (const std::string& name : maintenance.pending) {
    if (const Node* node = fleet.find_node(name)) nodes.push_back(node->id);
  }
  return nodes;
}

void check_that_its_nodes_are_free(const Fleet& fleet, const Maintenance& maintenance) {
  const std::set<std::string> own(maintenance.pending.begin(), maintenance.pending.end());
  for (const auto& [id, other] : kMaintenances.rows(fleet)) {
    if (other->state != MaintenanceState::kRunning || other->id == maintenance.id) continue;
    for (const auto* names : {&other->pending, &other->out}) {
      const auto taken = std::ranges::find_if(*names, [&](const std::string& name) { return own.contains(name); });
      if (taken != names->end())
        fail(Fault::kConflict, "nodes: {} is in the maintenance {} already.", quote(*taken), id);
    }
  }
}

// Each source copies its workloads one after another, over half of its link.
MaintenanceRound describe_round(const Rounds::Round& round) {
  const Fleet& fleet = round.moves->context().start;
  const auto name_of = [&](NodeId node) { return fleet.node(node).root().name; };
  MaintenanceRound described;
  std::ranges::transform(round.nodes, std::back_inserter(described.nodes), name_of);
  std::map<NodeId, double> seconds;
  round.moves->steps().for_each([&](std::size_t /*index*/, const Proposal::Step& step) {
    for (const Relocation& move : step.moves) {
      described.moves.push_back({move.before->uuid, move.before->display_name(), name_of(move.from),
                                 name_of(move.to.value()), move.gain, std::ssize(described.moves) + 1,
                                 std::string(step.why), "", by_provider(fleet, move.after->allocations)});
      const std::int64_t megabytes = copied_mb(fleet, *move.before);
      const auto link = static_cast<double>(fleet.node(move.from).root().hardware.network_bytes);
      described.copied_mb += megabytes;
      seconds[move.from] += static_cast<double>(megabytes << 20) / (link > 0 ? link / 2 : kUsualCopyBytes);
    }
  });
  for (const auto& [node, time] : seconds)
    described.seconds = std::max<std::int64_t>(described.seconds, std::llround(time));
  return described;
}

// Begins the next round if the last has ended, and returns its plan.
std::optional<StoredPlan> advance(const Fleet& fleet, const Sections& config, Maintenance& maintenance) {
  if (!maintenance.out.empty()) return std::nullopt;
  const Chain& chain = config.of<Chains>().named_or_default(maintenance.chain);
  std::optional<MaintenanceRound> begun;
  std::map<std::string, std::string> left;
  const auto search = [&](const Fleet& amid, const Chain& /*chain*/, const PlanRequest& request) {
    Rounds rounds(amid, chain, request, pending_nodes(amid, maintenance), maintenance.max_at_once);
    Plan plan{.chain = chain.name, .goal = "drain", .drains = true};
    const auto round = rounds.next();
    for (const auto& [node, why] : rounds.left()) left[amid.node(node).root().name] = why;
    if (!round) return plan;
    begun = describe_round(*round);
    begun->moves.clear();
    plan.drained = begun->nodes;
    plan.say(fmt::format("Round {} of the maintenance {}.", maintenance.rounds.size() + 1, maintenance.id.text()));
    write_moves(*round->moves, plan);
    for (PlannedMove& move : plan.moves) {
      if (move.why != "drain") continue;
      const bool is_due = std::ranges::count(plan.drained, move.from) > 0;
      move.why = is_due ? "drain" : "room";
      move.reason = is_due ? fmt::format("Its node {} is due for maintenance.", quote(move.from))
                           : fmt::format("It makes room on {}.", quote(move.from));
    }
    name_uncovered(*round->moves, round->nodes, plan);
    return plan;
  };
  const PlanRequest request = request_for(fleet, config, maintenance);
  StoredPlan stored{Uuid::ordered(), request.now, std::string(kMaintenanceCause), false,
                    plan_amid_others(fleet, config, chain, request, search)};
  // A node that cannot be emptied now stays pending, since it may be by a later round.
  maintenance.left = std::move(left);
  if (!begun) {
    maintenance.state = MaintenanceState::kDone;
    maintenance.pending.clear();
    return std::nullopt;
  }
  begun->plan = stored.id.text();
  maintenance.out = begun->nodes;
  for (const std::string& name : maintenance.out) {
    std::erase(maintenance.pending, name);
    if (fleet.find_node(name)->root().has_trait(kDisabledTrait)) maintenance.stay_closed.push_back(name);
  }
  maintenance.rounds.push_back(std::move(*begun));
  return stored;
}

void open_again(Transaction& transaction, const Maintenance& maintenance, const std::string& node) {
  if (transaction.fleet().find_node(node) != nullptr && std::ranges::count(maintenance.stay_closed, node) == 0)
    set_node_open(transaction, node, true);
}

void store_round(Transaction& transaction, const Sections& config, const Maintenance& maintenance,
                 const std::optional<StoredPlan>& plan) {
  for (const std::string& node : plan ? maintenance.out : std::vector<std::string>())
    set_node_open(transaction, node, false);
  if (plan) add_plan(transaction, config, *plan);
  kMaintenances.put(transaction, maintenance.id.text(), maintenance);
}

void name_origin(Transaction& transaction, const Origin& origin, const Maintenance& maintenance) {
  transaction.events().origin = origin;
  transaction.events().origin.why = "maintenance " + maintenance.id.text();
}

}  // namespace

Maintenance require_maintenance(const Fleet& fleet, std::string_view id) {
  const auto stored = kMaintenances.get(fleet, Uuid::parse(id).value_or(Uuid()).text());
  if (!stored) fail(Fault::kNotFound, "There is no maintenance {}.", quote(id));
  return *stored;
}

Maintenance foresee_rounds(const Fleet& fleet, const Sections& config, Maintenance maintenance) {
  check_that_its_nodes_are_free(fleet, maintenance);
  const auto search = [&](Fleet amid, const Chain& chain, PlanRequest request) {
    for (const std::string& name : maintenance.out) {
      const Node* node = amid.find_node(name);
      if (node != nullptr && std::ranges::count(maintenance.stay_closed, name) == 0) set_closed(amid, node->id, false);
    }
    Rounds rounds(amid, chain, std::move(request), pending_nodes(amid, maintenance), maintenance.max_at_once);
    while (const auto round = rounds.next()) maintenance.rounds.push_back(describe_round(*round));
    for (const auto& [node, why] : rounds.left()) maintenance.left[amid.node(node).root().name] = why;
    return Plan();
  };
  plan_amid_others(fleet, config, config.of<Chains>().named_or_default(maintenance.chain),
                   request_for(fleet, config, maintenance), search);
  return maintenance;
}

Maintenance begin_maintenance(Writer& writer, const Origin& origin, const Sections& config, Maintenance maintenance) {
  const Maintenance asked = maintenance;
  const auto plan = advance(*writer.snapshot(), config, maintenance);
  writer.run([&](Transaction& transaction) {
    name_origin(transaction, origin, maintenance);
    check_that_its_nodes_are_free(transaction.fleet(), asked);
    const auto all = kMaintenances.rows(transaction.fleet());
    for (std::size_t at = 0; at + kKeptMaintenances <= all.size(); ++at) {
      if (all[at].second->state == MaintenanceState::kRunning) continue;
      kMaintenances.drop(transaction, all[at].first);
      kApprovals.drop(transaction, all[at].first);
    }
    store_round(transaction, config, maintenance, plan);
  });
  return maintenance;
}

Maintenance return_node(Writer& writer, const Origin& origin, const Sections& config, std::string_view id,
                        std::string_view node) {
  for (int attempt = 0; attempt < kMaintenanceAttempts; ++attempt) {
    Fleet fleet = *writer.snapshot();
    Maintenance maintenance = require_maintenance(fleet, id);
    const Node* back = fleet.find_node(node);
    const std::string name = back != nullptr ? back->root().name : std::string(node);
    if (std::ranges::count(maintenance.done, name) > 0) return maintenance;
    if (maintenance.state != MaintenanceState::kRunning || std::erase(maintenance.out, name) == 0)
      fail(Fault::kConflict, "{} is not in the maintenance's present round.", quote(name));
    if (back != nullptr && back->workload_count() > 0)
      fail(Fault::kConflict, "{} still has {} workloads. Carry out the round's plan, or drain the node again.",
           quote(name), back->workload_count());
    const std::string known = *fleet.document("maintenance", maintenance.id.text());
    maintenance.done.push_back(name);
    if (back != nullptr && std::ranges::count(maintenance.stay_closed, name) == 0) set_closed(fleet, back->id, false);
    const auto plan = advance(fleet, config, maintenance);
    bool is_stored = false;
    writer.run([&](Transaction& transaction) {
      const std::string* now = transaction.fleet().document("maintenance", maintenance.id.text());
      is_stored = now != nullptr && *now == known;
      if (!is_stored) return;
      name_origin(transaction, origin, maintenance);
      open_again(transaction, maintenance, name);
      store_round(transaction, config, maintenance, plan);
    });
    if (is_stored) return maintenance;
  }
  fail(Fault::kUnavailable, "The maintenance keeps changing; try again.");
}

Maintenance call_off_maintenance(Writer& writer, const Origin& origin, std::string_view id) {
  Maintenance maintenance;
  writer.run([&](Transaction& transaction) {
    maintenance = require_maintenance(transaction.fleet(), id);
    if (maintenance.state != MaintenanceState::kRunning) return;
    name_origin(transaction, origin, maintenance);
    maintenance.state = MaintenanceState::kCancelled;
    if (!maintenance.rounds.empty())
      amend_approval(transaction, maintenance.rounds.back().plan, [](Approval& each) { each.is_cancelled = true; });
    for (const std::string& name : std::exchange(maintenance.out, {})) {
      call_off_drains(transaction, name);
      const Node* node = transaction.fleet().find_node(name);
      if (node != nullptr && node->workload_count() == 0) {
        maintenance.out.push_back(name);
      } else {
        open_again(transaction, maintenance, name);
      }
    }
    kMaintenances.put(transaction, maintenance.id.text(), maintenance);
  });
  return maintenance;
}

}  // namespace berth
