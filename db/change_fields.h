// The stored fields of each type, in stored order: one list serves both the encoder and the decoder.
// Any edit here changes the format, and needs a new version in change_codec.cpp.
#pragma once

#include <tuple>

#include "base/json_fields.h"
#include "core/change.h"

namespace berth::db {

template <typename Value, typename... Fields>
concept HasMoreThan = requires(Fields&... fields) { Value{fields..., {}}; };

template <typename Value, typename... Fields>
auto every_field(Value& /*value*/, Fields&... fields) {
  static_assert(!HasMoreThan<Value, Fields...>, "this type has a field that would not be stored");
  return std::tie(fields...);
}

auto fields_of(ConstOrNot<Inventory> auto& v) {
  return std::tie(v.resource, v.total, v.reserved, v.min_unit, v.max_unit, v.step_size, v.allocation_ratio);
}
auto fields_of(ConstOrNot<Label> auto& v) { return every_field(v, v.key, v.value); }
auto fields_of(ConstOrNot<Aggregate> auto& v) { return every_field(v, v.uuid, v.serial, v.metadata); }
auto fields_of(ConstOrNot<Hardware> auto& v) {
  return every_field(v, v.network_bytes, v.disk_bytes, v.threads_per_core);
}
auto fields_of(ConstOrNot<Provider> auto& v) {
  return every_field(v, v.uuid, v.name, v.parent, v.generation, v.updated_at, v.inventories, v.traits, v.aggregates,
                     v.type, v.zone, v.labels, v.hardware);
}

auto fields_of(ConstOrNot<Amount> auto& v) { return every_field(v, v.resource, v.amount); }
auto fields_of(ConstOrNot<Condition<Symbol>> auto& v) { return every_field(v, v.any_of, v.none_of); }
auto fields_of(ConstOrNot<Condition<Uuid>> auto& v) { return every_field(v, v.any_of, v.none_of); }
auto fields_of(ConstOrNot<RequestGroup> auto& v) {
  return every_field(v, v.suffix, v.resources, v.traits, v.aggregates, v.in_tree);
}
auto fields_of(ConstOrNot<TreeRequest> auto& v) { return every_field(v, v.groups, v.isolate, v.same_subtree); }
auto fields_of(ConstOrNot<Group> auto& v) { return every_field(v, v.name, v.policy, v.scope, v.max_per_domain); }
auto fields_of(ConstOrNot<Limits> auto& v) { return every_field(v, v.max_slowdown, v.min_qoe); }
auto fields_of(ConstOrNot<Advertised> auto& v) { return every_field(v, v.workload_class, v.limits); }
auto fields_of(ConstOrNot<Constraints> auto& v) {
  return every_field(v, v.required, v.forbidden, v.zone, v.group, v.limits, v.pinned, v.properties, v.tree, v.priority,
                     v.preemptible, v.reservation, v.advertised, v.stands_in_for, v.stopped, v.preferred, v.sticky);
}
auto fields_of(ConstOrNot<Allocation> auto& v) { return every_field(v, v.provider, v.resource, v.amount); }
auto fields_of(ConstOrNot<Move> auto& v) { return every_field(v, v.source, v.target, v.expires_at); }
auto fields_of(ConstOrNot<Consumer> auto& v) {
  return every_field(v, v.uuid, v.name, v.generation, v.updated_at, v.project, v.user, v.type, v.workload_class,
                     v.allocations, v.own_constraints, v.move, v.moved_at, v.measured_levels, v.placed_at);
}

auto fields_of(ConstOrNot<MatrixCell> auto& v) { return every_field(v, v.slowdown, v.uncertainty, v.source); }
auto fields_of(ConstOrNot<QoePoint> auto& v) { return every_field(v, v.slowdown, v.qoe); }
auto fields_of(ConstOrNot<WorkloadClass> auto& v) {
  return every_field(v, v.name, v.levels, v.qoe_curve, v.min_qoe, v.lower_qoe_is_better);
}

auto fields_of(ConstOrNot<PutProvider> auto& v) { return every_field(v, v.provider); }
auto fields_of(ConstOrNot<TouchProvider> auto& v) { return every_field(v, v.uuid, v.generation, v.updated_at); }
auto fields_of(ConstOrNot<DropProvider> auto& v) { return every_field(v, v.uuid); }
auto fields_of(ConstOrNot<PutConsumer> auto& v) { return every_field(v, v.consumer); }
auto fields_of(ConstOrNot<DropConsumer> auto& v) { return every_field(v, v.uuid); }
auto fields_of(ConstOrNot<PutName> auto& v) { return every_field(v, v.kind, v.name, v.updated_at); }
auto fields_of(ConstOrNot<DropName> auto& v) { return every_field(v, v.kind, v.name); }
auto fields_of(ConstOrNot<PutMatrix> auto& v) { return every_field(v, v.matrix); }
auto fields_of(ConstOrNot<DropMatrix> auto& v) { return every_field(v, v.node_type); }
auto fields_of(ConstOrNot<PutClass> auto& v) { return every_field(v, v.workload_class); }
auto fields_of(ConstOrNot<DropClass> auto& v) { return every_field(v, v.name); }
auto fields_of(ConstOrNot<PutAggregate> auto& v) { return every_field(v, v.aggregate); }
auto fields_of(ConstOrNot<PutDocument> auto& v) { return every_field(v, v.kind, v.key, v.text); }
auto fields_of(ConstOrNot<DropDocument> auto& v) { return every_field(v, v.kind, v.key); }

// How many of its fields a type had in each earlier version, from version 1. Later fields come after those.
template <typename Value>
inline constexpr std::array<std::size_t, 2> kFieldsInEarlierVersions{SIZE_MAX, SIZE_MAX};
template <>
inline constexpr std::array<std::size_t, 2> kFieldsInEarlierVersions<Group>{3, 4};
template <>
inline constexpr std::array<std::size_t, 2> kFieldsInEarlierVersions<Constraints>{8, 13};
template <>
inline constexpr std::array<std::size_t, 2> kFieldsInEarlierVersions<Consumer>{13, 13};
template <>
inline constexpr std::array<std::size_t, 2> kFieldsInEarlierVersions<Provider>{11, 11};

template <typename Value>
concept Record = requires(Value& value) { fields_of(value); };

}  // namespace berth::db
