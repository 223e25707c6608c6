#include "connectors/prometheus/subject_finder.h"

#include "base/text.h"
#include "models/demand/measured_load.h"

namespace berth::prom {
namespace {

constexpr double kBytesInLedgerMb = 1 << 20;

// An address has no short form.
std::string_view short_host_name(std::string_view host) {
  const std::string_view first = host.substr(0, host.find('.'));
  return parse_integer(first) ? host : first;
}

std::string_view without_port(std::string_view instance) {
  if (instance.starts_with('[')) return instance.substr(1, instance.find(']') - 1);
  const auto colon = instance.find(':');
  return colon != std::string_view::npos && parse_integer(instance.substr(colon + 1)) ? instance.substr(0, colon)
                                                                                      : instance;
}

}  // namespace

SubjectFinder::SubjectFinder(const Fleet& fleet) : fleet_(&fleet) {
  fleet.for_each_node(
      [&](const Node& node) { by_short_name_[lower(short_host_name(node.root().name))].push_back(&node); });
}

std::optional<LedgerSubject> SubjectFinder::workload(std::string_view name) const {
  const Consumer* consumer = fleet_->find_consumer(name);
  if (consumer == nullptr) return std::nullopt;
  const Workload workload = consumer->workload();
  return LedgerSubject{consumer->uuid, std::ceil(cpus_asked(workload)),
                       static_cast<double>(workload.amount(kMemoryMb)) * kBytesInLedgerMb, workload.may_exceed_claim()};
}

bool SubjectFinder::could_be_container(std::string_view workload, std::string_view host) {
  const Consumer* consumer = fleet_->find_consumer(workload);
  if (consumer == nullptr || consumer->is_claimed_elsewhere()) return false;
  const auto source = node(host);
  return host.empty() ||
         (source && source->uuid == fleet_->node(fleet_->residences(*consumer).front().node).root().uuid);
}

const Node* SubjectFinder::find_host(const std::string& host) {
  const auto found = by_short_name_.find(short_host_name(host));
  if (found == by_short_name_.end()) return nullptr;
  const auto& [short_name, nodes] = *found;
  for (const Node* node : nodes) {
    if (equal_ignoring_case(node->root().name, host)) return node;
  }
  if (nodes.size() > 1) return nullptr;
  if (host == short_name) return nodes.front();
  if (!equal_ignoring_case(nodes.front()->root().name, short_name)) return nullptr;
  qualified_names_[nodes.front()->root().uuid].insert(host);
  return nodes.front();
}

std::optional<LedgerSubject> SubjectFinder::node(std::string_view name) {
  const Node* node = fleet_->find_node(name);
  if (node == nullptr) node = find_host(lower(without_port(name)));
  if (node == nullptr) return std::nullopt;
  double cpus = 0;
  double memory_mb = 0;
  for (const auto& provider : node->providers) {
    Workload whole;
    for (const Inventory& inventory : provider->inventories)
      whole.resources.push_back({inventory.resource, inventory.total});
    cpus += cpus_asked(whole);
    memory_mb += static_cast<double>(whole.amount(kMemoryMb));
  }
  return LedgerSubject{node->root().uuid, cpus, memory_mb * kBytesInLedgerMb};
}

bool SubjectFinder::is_ambiguous(const Uuid& node) const {
  const auto found = qualified_names_.find(node);
  return found != qualified_names_.end() && found->second.size() > 1;
}

}  // namespace berth::prom
