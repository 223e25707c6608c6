#include "models/ts_dtw/record.h"

#include "models/ml/statistics.h"

namespace berth {
namespace {

struct VmContents {
  std::size_t size = 0;
  std::map<Symbol, RunningMean> slowdowns;  // Of every class in it; without weight if unknown.
};

std::map<std::string_view, VmContents> vms_in(const HistoryRecord& record) {
  std::map<std::string_view, VmContents> vms;
  for (const auto& application : record.applications) {
    VmContents& vm = vms[application.vm];
    ++vm.size;
    vm.slowdowns[application.workload_class].add_unless_nan(application.slowdown);
  }
  return vms;
}

}  // namespace

std::map<Symbol, float> sensitivities(const HistoryRecord& record) {
  std::map<Symbol, RunningMean> means;
  for (const auto& [label, vm] : vms_in(record)) {
    for (const auto& [name, slowdown] : vm.slowdowns) {
      if (slowdown.weight > 0) means[name].add(slowdown.as_float(), vm.size);
    }
  }
  std::map<Symbol, float> result;
  for (const auto& [name, mean] : means) result[name] = mean.as_float();
  return result;
}

Gains gains_of(std::span<const HistoryRecord* const> records) {
  // The class, the node type, and the applications on the server and in the VM.
  using Situation = std::tuple<Symbol, Symbol, std::size_t, std::size_t>;
  std::map<Situation, RunningMean> among_its_own;
  std::vector<std::tuple<Situation, Symbol, float>> mixed;
  for (const HistoryRecord* record : records) {
    for (const auto& [label, vm] : vms_in(*record)) {
      if (vm.slowdowns.size() > 2) continue;
      for (const auto& [name, slowdown] : vm.slowdowns) {
        if (slowdown.weight == 0) continue;
        const Situation situation{name, record->node_type, record->applications.size(), vm.size};
        if (vm.slowdowns.size() == 1) among_its_own[situation].add(slowdown.as_float());
        for (const auto& other : vm.slowdowns) {
          if (other.first != name) mixed.emplace_back(situation, other.first, slowdown.as_float());
        }
      }
    }
  }
  std::map<std::pair<Symbol, Symbol>, RunningMean> means;
  for (const auto& [situation, other, slowdown] : mixed) {
    if (const auto baseline = among_its_own.find(situation); baseline != among_its_own.end())
      means[{std::get<0>(situation), other}].add((baseline->second.as_float() / slowdown) - 1);
  }
  Gains gains;
  for (const auto& [pair, mean] : means) gains[pair] = mean.as_float();
  return gains;
}

bool is_vm(const Provider& provider) {
  return provider.parent && std::ranges::any_of(provider.inventories, [](const Inventory& inventory) {
           return cpus_in(inventory.resource, inventory.total) > 0;
         });
}

const Provider* vm_of(const Node& node, const Consumer& consumer) {
  for (const auto& [uuid, resource, amount] : consumer.allocations) {
    const Provider* provider = cpus_in(resource, amount) > 0 ? node.provider(uuid) : nullptr;
    if (provider != nullptr && provider->parent) return provider;
  }
  return nullptr;
}

}  // namespace berth
