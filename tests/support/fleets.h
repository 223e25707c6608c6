// Small builders for test fleets. They go through Fleet::apply, so none of the ledger's rules is checked.
#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "core/fleet.h"

namespace berth {

// The same for the same name, so that a test can refer to a thing without keeping its UUID.
inline Uuid test_uuid(std::string_view name) { return {std::hash<std::string_view>()(name), name.size()}; }

inline std::vector<Symbol> test_symbols(const std::vector<std::string>& names) {
  return std::vector<Symbol>(names.begin(), names.end());
}

struct TestNode {
  std::string name;
  std::int64_t vcpus = 16;  // 0 leaves the class out.
  std::int64_t memory_mb = 65536;
  std::string type;
  std::string zone;
  std::vector<std::string> traits;
  std::vector<std::pair<std::string, std::string>> labels;
  std::vector<Inventory> inventories;  // Each adds a class, or replaces one of the two above.
  std::string parent;                  // A provider's name; empty for a root.
};

inline Provider test_provider(const TestNode& spec) {
  Provider provider{.uuid = test_uuid(spec.name),
                    .name = spec.name,
                    .inventories = spec.inventories,
                    .traits = test_symbols(spec.traits),
                    .type = Symbol(spec.type),
                    .zone = Symbol(spec.zone)};
  if (!spec.parent.empty()) provider.parent = test_uuid(spec.parent);
  for (const auto& [resource, total] : {Amount{kMemoryMb, spec.memory_mb}, Amount{kVcpu, spec.vcpus}}) {
    if (total > 0 && provider.inventory(resource) == nullptr) provider.inventories.push_back({resource, total});
  }
  for (const auto& [key, value] : spec.labels) provider.labels.push_back({Symbol(key), Symbol(value)});
  return provider;
}

// Replaces a provider of the same name. Ids count from 0 while no node is dropped.
inline NodeId add_node(Fleet& fleet, const TestNode& spec) {
  fleet.apply(PutProvider{Cow(test_provider(spec))});
  return fleet.tree_of(test_uuid(spec.name))->id;
}

struct TestWorkload {
  std::string name;
  std::string workload_class;
  std::int64_t vcpus = 1;  // 0 leaves the class out.
  std::int64_t memory_mb = 1024;
  Constraints constraints;
};

inline Workload test_workload(const TestWorkload& spec = {}) {
  Workload workload{.name = spec.name, .workload_class = Symbol(spec.workload_class), .constraints = spec.constraints};
  if (spec.memory_mb > 0) workload.resources.push_back({kMemoryMb, spec.memory_mb});
  if (spec.vcpus > 0) workload.resources.push_back({kVcpu, spec.vcpus});
  return workload;
}

// Runs a workload on the named provider, whether or not it fits.
inline Uuid add_resident(Fleet& fleet, std::string_view provider, const TestWorkload& spec = {}) {
  Consumer consumer{.uuid = spec.name.empty() ? Uuid{0, fleet.consumers().size() + 1} : test_uuid(spec.name),
                    .name = spec.name,
                    .workload_class = Symbol(spec.workload_class)};
  while (spec.name.empty() && fleet.consumer(consumer.uuid) != nullptr) ++consumer.uuid.low;
  for (const auto& [resource, amount] : test_workload(spec).resources) {
    consumer.allocations.push_back({fleet.provider_named(provider)->uuid, resource, amount});
  }
  consumer.set_constraints(spec.constraints);
  fleet.apply(PutConsumer{Cow(consumer)});
  return consumer.uuid;
}

struct TestMatrix {
  std::string node_type = "default";
  std::vector<std::string> classes;
  std::vector<std::vector<float>> slowdown;  // A row is the class that suffers. -1.2 is an estimate of 1.2.
  float neighbour_vcpus = 0;
};

inline void add_matrix(Fleet& fleet, const TestMatrix& spec) {
  std::vector<MatrixCell> cells;
  for (const auto& row : spec.slowdown) {
    for (const float value : row) {
      cells.push_back(value < 0 ? MatrixCell{-value, 0.1F} : MatrixCell{value, 0, CellSource::kMeasured});
    }
  }
  fleet.apply(
      PutMatrix{Cow(SlowdownMatrix(Symbol(spec.node_type), test_symbols(spec.classes), cells, spec.neighbour_vcpus))});
}

struct TestClass {
  std::string name;
  std::optional<Levels> levels;  // cpu, memory, disk, cache, network
  std::vector<QoePoint> qoe_curve;
  float min_qoe = 0;
};

inline void add_class(Fleet& fleet, const TestClass& spec) {
  fleet.apply(PutClass{Cow(WorkloadClass{Symbol(spec.name), spec.levels, spec.qoe_curve, spec.min_qoe})});
}

}  // namespace berth
