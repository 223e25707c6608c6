#include "api/v1/workload_json.h"

#include "service/ledger/migrations.h"
#include "service/slowdown/survey.h"

namespace berth::v1 {
namespace {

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
  if (constraints.priority != 0) out.field("priority", constraints.priority);
  if (constraints.preemptible) out.field("preemptible", true);
  if (!constraints.reservation.empty()) out.field("reservation", constraints.reservation);
  if (!constraints.preferred.empty()) out.field("preferred", constraints.preferred);
  if (constraints.sticky) out.field("sticky", true);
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
  write_json(out.key("resources"), consumer.workload().resources);
  write_slowdown(out, predicted_slowdown(fleet, consumer, indexes));
  if (const Occupant own = occupant_of(fleet, consumer, fleet.residences(consumer).front()); own.tenant != nullptr)
    out.field("demand", own.tenant->busy_cores).field("demand_source", demand_source(fleet, *own.tenant));
  if (const Timestamp* last_sample = fleet.set_aside().find(consumer.uuid)) out.field("silent_since", *last_sample);
  if (consumer.placed_at > 0) out.field("placed_at", consumer.placed_at);
  out.field("running", !consumer.constraints().stopped);
  if (!consumer.project.empty()) out.field("project", consumer.project);
  write_constraints(out, consumer.constraints());
  if (!consumer.constraints().tree.groups.empty()) write_demands(out.key("request"), consumer.workload());
  FieldWriter{&out}.unless_empty("allocations",
                                 by_provider(fleet, consumer.move ? consumer.move->source : consumer.allocations));
  if (consumer.measured_levels) write_levels(out.key("levels"), *consumer.measured_levels);
  if (const Consumer* stand_in = stand_in_of(fleet, consumer.uuid)) out.field("stand_in", stand_in->uuid);
  if (const auto& instance = consumer.constraints().stands_in_for) out.field("stands_in_for", *instance);
  if (!consumer.move) return;
  out.object("move", [&] {
    out.field("node", node_holding(fleet, consumer.move->target).root().name)
        .field("expires_at", consumer.move->expires_at);
    write_json(out.key("resources"), sum_by_resource(consumer.move->target));
  });
}

}  // namespace berth::v1
