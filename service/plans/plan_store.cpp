#include "service/plans/plan_store.h"

namespace berth {

const Table<StoredPlan> kPlans(kPlanDocuments, [](const std::string& /*id*/, std::string_view text) {
  auto stored = from_json_text<StoredPlan>(text);
  if (!stored.plan.goal.empty()) return stored;
  // A plan that was stored before there were goals has none of their fields, and its moves run one by one.
  stored.plan.goal = stored.plan.rescues ? "qoe" : stored.plan.drains ? "drain" : "slowdown";
  for (std::int64_t wave = 1; PlannedMove & move : stored.plan.moves) {
    move.wave = wave++;
    move.why = stored.plan.goal;
  }
  return stored;
});

void store_plan(Transaction& transaction, const StoredPlan& stored) {
  kPlans.put(transaction, stored.id.text(), stored);
}

std::vector<Table<StoredPlan>::Row> live_plans(const Fleet& fleet) {
  std::vector<Table<StoredPlan>::Row> plans;
  kPlans.texts(fleet).for_each([&](const std::string& id, const Cow<std::string>& /*text*/) {
    if (fleet.document(kArchivedPlans, id) == nullptr) plans.push_back(kPlans.get(fleet, id));
  });
  return plans;
}

StoredPlan require_plan(const Fleet& fleet, std::string_view id) {
  const auto stored = kPlans.get(fleet, Uuid::parse(id).value_or(Uuid()).text());
  if (!stored) fail(Fault::kNotFound, "There is no recent plan {}.", quote(id));
  return *stored;
}

}  // namespace berth
