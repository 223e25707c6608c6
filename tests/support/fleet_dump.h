// A fleet as canonical text: two fleets hold the same ledger exactly when their dumps are equal.
// It shares no code with the stores, so a field that they forget shows as a difference.
#pragma once

#include <iomanip>
#include <sstream>
#include <string>

#include "core/fleet.h"

namespace berth {

class FleetDump {
 public:
  explicit FleetDump(const Fleet& fleet) {
    out_ << std::hexfloat;
    line("nodes", fleet.node_count());
    fleet.provider_names().for_each([&](const auto&, const Uuid& uuid) { line("provider", *fleet.provider(uuid)); });
    fleet.consumers().for_each([&](const auto&, const auto& consumer) { line("consumer", consumer); });
    for (const auto kind : {NameKind::kResourceClass, NameKind::kTrait}) {
      fleet.added_names(kind).for_each([&](const auto& name, Timestamp at) { line("name", kind, name, at); });
    }
    fleet.matrices().for_each([&](const auto&, const auto& matrix) { line("matrix", matrix); });
    fleet.classes().for_each([&](const auto&, const auto& declared) { line("class", declared); });
    fleet.aggregates().for_each([&](const auto&, const auto& aggregate) { line("aggregate", aggregate); });
    fleet.documents_by_kind().for_each([&](const auto& kind, const auto& documents) {
      documents.for_each([&](const auto& key, const auto& text) { line("document", kind, key, text); });
    });
  }

  [[nodiscard]] std::string text() const { return out_.str(); }

 private:
  template <typename... Values>
  void line(const char* title, const Values&... values) {
    out_ << title << ' ';
    all(values...);
    out_ << '\n';
  }
  template <typename... Values>
  void all(const Values&... values) {
    out_ << "( ";
    ((show(values), out_ << ' '), ...);
    out_ << ')';
  }

  template <typename Value>
  void show(const Value& value) {
    if constexpr (std::is_enum_v<Value>) {
      out_ << static_cast<int>(value);
    } else if constexpr (std::is_arithmetic_v<Value>) {
      out_ << value;
    } else if constexpr (requires { value.begin(); }) {
      out_ << '[';
      for (const auto& item : value) all(item);
      out_ << ']';
    } else if (value) {
      show(*value);
    } else {
      out_ << "none";
    }
  }
  void show(const std::string& text) { out_ << std::quoted(text); }
  void show(const Symbol& symbol) { out_ << std::quoted(symbol.text()); }
  void show(const Uuid& uuid) { out_ << uuid.text(); }
  void show(const Label& v) { all(v.key, v.value); }
  void show(const Aggregate& v) { all(v.uuid, v.serial, v.metadata); }
  void show(const Inventory& v) {
    all(v.resource, v.total, v.reserved, v.min_unit, v.max_unit, v.step_size, v.allocation_ratio, v.used);
  }
  void show(const Provider& v) {
    all(v.uuid, v.name, v.parent, v.generation, v.updated_at, v.inventories, v.traits, v.aggregates, v.type, v.zone,
        v.labels);
    if (v.hardware != Hardware()) all(v.hardware.network_bytes, v.hardware.disk_bytes, v.hardware.threads_per_core);
  }
  void show(const Amount& v) { all(v.resource, v.amount); }
  void show(const RequestGroup& v) {
    all(v.suffix, v.resources, v.traits.any_of, v.traits.none_of, v.aggregates.any_of, v.aggregates.none_of, v.in_tree);
  }
  void show(const Group& v) {
    all(v.name, v.policy, v.scope);
    if (v.max_per_domain != 1) all(v.max_per_domain);
  }
  void show(const Constraints& v) {
    all(v.required, v.forbidden, v.zone, v.group, v.limits.max_slowdown, v.limits.min_qoe, v.pinned, v.properties,
        v.tree.groups, v.tree.isolate, v.tree.same_subtree);
    if (v.priority != 0 || v.preemptible || !v.reservation.empty()) all(v.priority, v.preemptible, v.reservation);
    if (v.advertised)
      all(v.advertised->workload_class, v.advertised->limits.max_slowdown, v.advertised->limits.min_qoe);
    if (v.stands_in_for) all(*v.stands_in_for);
    if (v.stopped) all(v.stopped);
  }
  void show(const Allocation& v) { all(v.provider, v.resource, v.amount); }
  void show(const Move& v) { all(v.source, v.target, v.expires_at); }
  void show(const Consumer& v) {
    all(v.uuid, v.name, v.generation, v.updated_at, v.project, v.user, v.type, v.workload_class, v.allocations,
        v.own_constraints, v.move, v.moved_at, v.measured_levels);
    if (v.placed_at != 0) all(v.placed_at);
  }
  void show(const QoePoint& v) { all(v.slowdown, v.qoe); }
  void show(const WorkloadClass& v) { all(v.name, v.levels, v.qoe_curve, v.min_qoe, v.lower_qoe_is_better); }
  void show(const SlowdownMatrix& v) {
    all(v.node_type(), v.classes(), v.neighbour_vcpus());
    for (std::size_t row = 0; row < v.size(); ++row) {
      for (std::size_t column = 0; column < v.size(); ++column) {
        const MatrixCell& cell = v.cell(row, column);
        all(cell.slowdown, cell.uncertainty, cell.source);
      }
    }
  }

  std::ostringstream out_;
};

inline std::string dump(const Fleet& fleet) { return FleetDump(fleet).text(); }

}  // namespace berth
