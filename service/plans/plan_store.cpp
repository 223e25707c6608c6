#include "service/plans/plan_store.h"

#include "base/text.h"
#include "service/input/demands.h"
#include "service/planner/goal.h"

namespace berth {
namespace {

AmountsByProvider read_planned_allocations(const Json& json) {
  AmountsByProvider providers;
  for (const auto& [provider, amounts] : json.members()) {
    for (const auto& [resource, amount] : amounts.members())
      providers[provider].push_back({Symbol(resource), amount.integer()});
  }
  return providers;
}

CoreUse read_core_use(const Json& json) {
  return {static_cast<float>(json["load"].number(NAN)), static_cast<float>(json["wait"].number(NAN)),
          static_cast<float>(json["cores"].number())};
}

// A plan from before there were goals has none of their fields, and its moves run one by one.
void read_moves_and_goal(const Json& json, Plan& plan) {
  plan.goal = json["goal"].text();
  if (plan.goal.empty()) plan.goal = plan.rescues ? "qoe" : plan.drains ? "drain" : "slowdown";
  for (const auto& move : json["moves"].items()) {
    plan.moves.push_back({Uuid::parse(move["uuid"].text()).value_or(Uuid()), move["workload"].text(),
                          move["from"].text(), move["to"].text(), static_cast<float>(move["gain"].number()),
                          move["wave"].integer(std::ssize(plan.moves) + 1),
                          move["why"].is_null() ? plan.goal : move["why"].text(), move["reason"].text(),
                          read_planned_allocations(move["allocations"])});
  }
}

}  // namespace

void write_node_changes(JsonWriter& out, std::string_view key, std::span<const NodeChange> nodes) {
  const auto write = [&](std::string_view side, const CoreUse& use) {
    out.object(side, [&] { out.field("load", use.load).field("wait", use.wait).field("cores", use.wanted_cores); });
  };
  out.array(key, [&] {
    for (const NodeChange& change : nodes) {
      out.object([&] {
        out.field("node", change.node);
        write("before", change.before);
        write("after", change.after);
      });
    }
  });
}

void write_plan(JsonWriter& out, const StoredPlan& stored, const std::function<void(std::size_t)>& add_to_move) {
  const Plan& plan = stored.plan;
  out.field("id", stored.id).field("time", stored.time).field("cause", stored.cause).field("applied", stored.applied);
  out.field("chain", plan.chain).field("goal", plan.goal);
  out.field("before", plan.before).field("after", plan.after).field("gain", plan.gain);
  if (const Goal* goal = find_goal(plan.goal); goal != nullptr && goal->score != nullptr) {
    out.object("score", [&] {
      out.field("name", goal->score_name).field("before", plan.score_before).field("after", plan.score_after);
    });
  }
  out.field("reason", plan.reason).field("drains", plan.drains).field("rescues", plan.rescues);
  out.field("survive", plan.survive).field("uncovered", plan.uncovered).field("timed_out", plan.timed_out);
  out.array("moves", [&] {
    for (std::size_t at = 0; at < plan.moves.size(); ++at) {
      const PlannedMove& move = plan.moves[at];
      out.object([&] {
        out.field("workload", move.name).field("uuid", move.workload).field("from", move.from).field("to", move.to);
        out.field("gain", move.gain).field("wave", move.wave).field("why", move.why);
        if (!move.reason.empty()) out.field("reason", move.reason);
        write_allocations(out, move.allocations);
        if (add_to_move) add_to_move(at);
      });
    }
  });
  out.object("stranded", [&] {
    for (const auto& [name, why] : plan.stranded) out.field(name, why);
  });
  if (plan.drains) out.field("drained", plan.drained);
  if (plan.goal == "consolidate") out.field("switch_off", plan.switch_off);
  write_node_changes(out, "predicted", plan.predicted);
}

std::string plan_json(const StoredPlan& stored) {
  return json_object([&](JsonWriter& out) { write_plan(out, stored); });
}

void store_plan(Transaction& transaction, const StoredPlan& stored) {
  transaction.record(PutDocument{kPlanDocuments, stored.id.text(), Cow(plan_json(stored))});
}

std::vector<std::pair<std::string, Cow<std::string>>> live_plans(const Fleet& fleet) {
  std::vector<std::pair<std::string, Cow<std::string>>> plans;
  fleet.documents(kPlanDocuments).for_each([&](const std::string& id, const Cow<std::string>& text) {
    if (fleet.document(kArchivedPlans, id) == nullptr) plans.emplace_back(id, text);
  });
  return plans;
}

StoredPlan parse_plan(std::string_view text) {
  const Json json = Json::parse(text);
  Plan plan{.chain = json["chain"].text(),
            .before = json["before"].number(),
            .after = json["after"].number(),
            .gain = json["gain"].number(),
            .score_before = json["score"]["before"].number(NAN),
            .score_after = json["score"]["after"].number(NAN),
            .drains = json["drains"].is_true(),
            .rescues = json["rescues"].is_true(),
            .reason = json["reason"].text(),
            .timed_out = json["timed_out"].is_true()};
  if (!json["survive"].is_null()) plan.survive = json["survive"].text();
  for (const auto& domain : json["uncovered"].items()) plan.uncovered.push_back(domain.text());
  read_moves_and_goal(json, plan);
  for (const auto& [name, why] : json["stranded"].members()) plan.stranded.emplace_back(name, why.text());
  for (const auto& node : json["drained"].items()) plan.drained.push_back(node.text());
  for (const auto& node : json["switch_off"].items()) plan.switch_off.push_back(node.text());
  for (const auto& each : json["predicted"].items())
    plan.predicted.push_back({each["node"].text(), read_core_use(each["before"]), read_core_use(each["after"])});
  return {Uuid::parse(json["id"].text()).value_or(Uuid()), json["time"].integer(), json["cause"].text(),
          json["applied"].is_true(), std::move(plan)};
}

StoredPlan require_plan(const Fleet& fleet, std::string_view id) {
  const auto uuid = Uuid::parse(id);
  const std::string* text = uuid ? fleet.document(kPlanDocuments, uuid->text()) : nullptr;
  if (text == nullptr) fail(Fault::kNotFound, "There is no recent plan {}.", quote(id));
  return parse_plan(*text);
}

}  // namespace berth
