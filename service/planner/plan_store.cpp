#include "service/planner/plan_store.h"

#include "base/text.h"

namespace berth {

std::string plan_json(const StoredPlan& stored) {
  const Plan& plan = stored.plan;
  return json_object([&](JsonWriter& out) {
    out.field("id", stored.id).field("time", stored.time).field("cause", stored.cause).field("applied", stored.applied);
    out.field("chain", plan.chain).field("before", plan.before).field("after", plan.after).field("gain", plan.gain);
    out.field("reason", plan.reason).field("drains", plan.drains).field("rescues", plan.rescues);
    out.array("moves", [&] {
      for (const auto& move : plan.moves) {
        out.object([&] {
          out.field("workload", move.name)
              .field("uuid", move.workload)
              .field("from", move.from)
              .field("to", move.to)
              .field("gain", move.gain);
        });
      }
    });
    out.object("stranded", [&] {
      for (const auto& [name, why] : plan.stranded) out.field(name, why);
    });
  });
}

void store_plan(Transaction& transaction, const StoredPlan& stored) {
  transaction.record(PutDocument{kPlanDocuments, stored.id.text(), Cow(plan_json(stored))});
  const Fleet::Documents plans = transaction.fleet().documents(kPlanDocuments);
  // Ids rise with time, so the first are the oldest.
  plans.scan_from(std::string(), [&](const std::string& id, const auto& /*text*/) {
    if (transaction.fleet().documents(kPlanDocuments).size() <= kKeptPlans) return false;
    transaction.record(DropDocument{kPlanDocuments, id});
    return true;
  });
}

StoredPlan require_plan(const Fleet& fleet, std::string_view id) {
  const auto uuid = Uuid::parse(id);
  const std::string* text = uuid ? fleet.document(kPlanDocuments, uuid->text()) : nullptr;
  if (text == nullptr) fail(Fault::kNotFound, "There is no recent plan {}.", quote(id));
  const Json json = Json::parse(*text);
  Plan plan{.chain = json["chain"].text(),
            .before = json["before"].number(),
            .after = json["after"].number(),
            .gain = json["gain"].number(),
            .drains = json["drains"].is_true(),
            .rescues = json["rescues"].is_true(),
            .reason = json["reason"].text()};
  for (const auto& move : json["moves"].items()) {
    plan.moves.push_back({Uuid::parse(move["uuid"].text()).value_or(Uuid()), move["workload"].text(),
                          move["from"].text(), move["to"].text(), static_cast<float>(move["gain"].number())});
  }
  for (const auto& [name, why] : json["stranded"].members()) plan.stranded.emplace_back(name, why.text());
  return {*uuid, json["time"].integer(), json["cause"].text(), json["applied"].is_true(), std::move(plan)};
}

StoredPlan apply_stored_plan(Transaction& transaction,
                             const std::map<std::string, std::shared_ptr<const Chain>>& chains, std::string_view id) {
  StoredPlan stored = require_plan(transaction.fleet(), id);
  if (std::exchange(stored.applied, true))
    throw Error(Fault::kConflict, "The plan has been applied already.", "berth.stale_plan");
  const auto chain = chains.find(stored.plan.chain);
  if (chain == chains.end()) fail(Fault::kConflict, "The plan's chain, {}, is gone.", quote(stored.plan.chain));
  apply_plan(transaction, *chain->second, stored.plan);
  store_plan(transaction, stored);
  return stored;
}

}  // namespace berth
