#include "api/v1/workload_json.h"

#include <map>

#include "api/v1/tree_json.h"
#include "service/input/names.h"
#include "service/ledger/migrations.h"
#include "service/matrix/matrices.h"
#include "service/scheduler/moves.h"

namespace berth::v1 {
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

void write_constraints(JsonWriter& out, const Constraints& constraints) {
  if (!constraints.required.empty() || !constraints.forbidden.empty()) {
    out.array("required", [&] {
      for (const auto& trait : constraints.required) out.value(trait);
      for (const auto& trait : constraints.forbidden) out.value('!' + std::string(trait.text()));
    });
  }
  if (!constraints.properties.empty()) {
    out.object("properties", [&] {
      for (const auto& [key, value] : constraints.properties) out.field(key, value.text());
    });
  }
  if (constraints.pinned) out.field("pinned", true);
  if (!constraints.zone.empty()) out.field("zone", constraints.zone);
  if (const auto& group = constraints.group) {
    out.object("group", [&] {
      out.field("name", group->name).field("policy", kPolicyNames[static_cast<std::size_t>(group->policy)]);
      if (!group->scope.empty()) out.field("scope", group->scope);
      if (group->max_per_domain > 1) out.field("max_per_domain", group->max_per_domain);
    });
  }
  if (constraints.limits.max_slowdown > 0) out.field("max_slowdown", constraints.limits.max_slowdown);
  if (constraints.limits.min_qoe > 0) out.field("min_qoe", constraints.limits.min_qoe);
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
      "pinned", "groups", "group_policy", "same_subtree", "member_of"

Workload read_workload(const Field& body) {
  body.allow({BERTH_WORKLOAD_KEYS});
  Workload workload;
  merge_workload(body, workload);
  return workload;
}

void merge_running_workload(const Field& body, Workload& workload) {
  body.allow({BERTH_WORKLOAD_KEYS, "node", "uuid", "slowdown", "slowdown_source", "request", "allocations", "move",
              "levels", "stand_in", "stands_in_for"});
  merge_workload(body, workload);
}

#undef BERTH_WORKLOAD_KEYS

void write_amounts(JsonWriter& out, const std::vector<Amount>& amounts) {
  out.object([&] {
    for (const auto& [resource, amount] : amounts) out.field(resource, amount);
  });
}

void write_allocations(JsonWriter& out, const AmountsByProvider& providers) {
  if (providers.empty()) return;
  out.object("allocations", [&] {
    for (const auto& [name, amounts] : providers) write_amounts(out.key(name), amounts);
  });
}

void write_levels(JsonWriter& out, const Levels& levels) {
  out.object([&] {
    for (std::size_t at = 0; at < levels.size(); ++at) {
      out.field(kPressureNames[at], kLevelNames[static_cast<std::size_t>(levels[at])]);
    }
  });
}

void write_slowdown(JsonWriter& out, const Slowdown& slowdown) {
  out.field("slowdown", slowdown.value).field("slowdown_source", describe(slowdown.source));
}

void write_workload(JsonWriter& out, const Fleet& fleet, const Consumer& consumer, const DegradationIndexes& indexes) {
  out.field("name", consumer.display_name()).field("uuid", consumer.uuid);
  out.field("node", fleet.node(fleet.residences(consumer).front().node).root().name);
  out.field("class", consumer.workload_class);
  write_amounts(out.key("resources"), consumer.workload().resources);
  write_slowdown(out, predicted_slowdown(fleet, consumer, indexes));
  if (!consumer.project.empty()) out.field("project", consumer.project);
  write_constraints(out, consumer.constraints());
  if (!consumer.constraints().tree.groups.empty()) write_demands(out.key("request"), consumer.workload());
  write_allocations(out, by_provider(fleet, consumer.move ? consumer.move->source : consumer.allocations));
  if (consumer.measured_levels) write_levels(out.key("levels"), *consumer.measured_levels);
  if (const Consumer* stand_in = stand_in_of(fleet, consumer.uuid)) out.field("stand_in", stand_in->uuid);
  if (const auto& instance = consumer.constraints().stands_in_for) out.field("stands_in_for", *instance);
  if (!consumer.move) return;
  out.object("move", [&] {
    out.field("node", node_holding(fleet, consumer.move->target).root().name)
        .field("expires_at", consumer.move->expires_at);
    write_amounts(out.key("resources"), sum_by_resource(consumer.move->target));
  });
}

}  // namespace berth::v1
