#include "service/input/workload.h"

#include "core/matrix.h"
#include "service/input/demands.h"
#include "service/input/names.h"

namespace berth {
namespace {

constexpr std::size_t kMaxPerWorkload = 256;

void read_required(const Field& required, Constraints& constraints) {
  for (const auto& item : required.items(kMaxPerWorkload)) {
    const std::string_view text = item.text();
    const bool forbids = text.starts_with('!');
    const Symbol trait = vocabulary_name(NameKind::kTrait, text.substr(forbids ? 1 : 0), item.place());
    auto& same = forbids ? constraints.forbidden : constraints.required;
    const auto& opposite = forbids ? constraints.required : constraints.forbidden;
    if (std::ranges::count(opposite, trait) > 0) item.reject("the trait is both required and forbidden.");
    if (std::ranges::count(same, trait) == 0) same.insert(std::ranges::upper_bound(same, trait, std::less<>()), trait);
  }
}

Group read_group(const Field& field) {
  field.allow({"name", "policy", "scope", "max_per_domain"});
  Group group{field.at("name").name(), static_cast<Policy>(field.at("policy").choice(kPolicyNames))};
  read_symbol(field, "scope", group.scope);
  if (group.scope.text() == "node") group.scope = {};
  if (const auto most = field.find("max_per_domain")) {
    group.max_per_domain = most->integer(1, 1'000'000);
    if (group.max_per_domain > 1 && group.policy != Policy::kAntiAffinity)
      most->reject("needs the policy anti-affinity.");
  }
  return group;
}

void read_limit(const Field& body, std::string_view key, double min, double max, float& limit) {
  if (!body.mentions(key)) return;
  const auto field = body.find(key);
  limit = field ? static_cast<float>(field->number(min, max)) : 0;
}

void merge_workload(const Field& body, Workload& workload) {
  Constraints& constraints = workload.constraints;
  const auto request = body.find("request");
  if (request) request->allow({"resources", "groups", "group_policy", "same_subtree", "member_of"});
  merge_demands(request ? *request : body, workload);
  if (const auto properties = body.find("properties")) merge_labels(*properties, constraints.properties);
  if (const auto name = body.find("name")) workload.name = name->name();
  if (const auto pinned = body.find("pinned")) constraints.pinned = pinned->flag();
  if (const auto sticky = body.find("sticky")) constraints.sticky = sticky->flag();
  if (body.mentions("preferred")) {
    Constraints soft;
    if (const auto preferred = body.find("preferred")) read_required(*preferred, soft);
    if (!soft.forbidden.empty()) body.at("preferred").reject("lists traits to have; one to avoid belongs in required.");
    constraints.preferred = std::move(soft.required);
  }
  if (const auto priority = body.find("priority")) constraints.priority = priority->integer(-kMaxAmount);
  if (const auto preemptible = body.find("preemptible")) constraints.preemptible = preemptible->flag();
  read_symbol(body, "reservation", constraints.reservation);
  read_symbol(body, "class", workload.workload_class);
  read_symbol(body, "zone", constraints.zone);
  read_symbol(body, "project", workload.project);
  if (body.mentions("required")) constraints.required = constraints.forbidden = {};
  if (const auto required = body.find("required")) read_required(*required, constraints);
  if (body.mentions("group")) constraints.group.reset();
  if (const auto group = body.find("group")) constraints.group = read_group(*group);
  read_limit(body, "max_slowdown", 1, kMaxSlowdown, constraints.limits.max_slowdown);
  read_limit(body, "min_qoe", 0, kMaxQoe, constraints.limits.min_qoe);
}

}  // namespace

std::vector<Amount> read_amounts(const Field& resources) {
  std::vector<Amount> amounts;
  for (const auto& [name, amount] : resources.members(kMaxPerWorkload)) {
    amounts.push_back({vocabulary_name(NameKind::kResourceClass, name, resources.place()), amount.integer()});
  }
  if (amounts.empty()) resources.reject("needs at least one resource class.");
  std::ranges::sort(amounts, std::less<>(), &Amount::resource);
  return amounts;
}

#define BERTH_WORKLOAD_KEYS                                                                                      \
  "name", "resources", "class", "required", "zone", "group", "max_slowdown", "min_qoe", "project", "properties", \
      "pinned", "groups", "group_policy", "same_subtree", "member_of", "priority", "preemptible", "reservation", \
      "sticky", "preferred"

Workload read_workload(const Field& body) {
  body.allow({BERTH_WORKLOAD_KEYS});
  Workload workload;
  merge_workload(body, workload);
  return workload;
}

void merge_running_workload(const Field& body, Workload& workload) {
  body.allow({BERTH_WORKLOAD_KEYS, "node", "uuid", "slowdown", "slowdown_source", "demand", "request", "allocations",
              "move", "levels", "stand_in", "stands_in_for", "running", "silent_since", "placed_at", "demand_source"});
  if (const auto running = body.find("running")) workload.constraints.stopped = !running->flag();
  merge_workload(body, workload);
}

#undef BERTH_WORKLOAD_KEYS

}  // namespace berth
