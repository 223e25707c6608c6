#include "service/ledger/lookup.h"

#include "base/error.h"
#include "base/text.h"

namespace berth {

const Node& require_node(const Fleet& fleet, std::string_view name) {
  const Node* node = fleet.find_node(name);
  if (node == nullptr) fail(Fault::kNotFound, "There is no node {}.", quote(name));
  return *node;
}

const Consumer& require_workload(const Fleet& fleet, std::string_view name) {
  const Consumer* consumer = fleet.find_consumer(name);
  if (consumer == nullptr) fail(Fault::kNotFound, "There is no workload {}.", quote(name));
  return *consumer;
}

const Node* find_host(const Fleet& fleet, const std::string& name) {
  if (const Node* exact = fleet.find_node(name)) return exact;
  if (const auto dot = name.find('.'); dot != std::string::npos) return fleet.find_node(name.substr(0, dot));
  std::vector<const Node*> longer;
  fleet.provider_names().scan_from(name + '.', [&](const std::string& other, const Uuid& /*uuid*/) {
    if (!other.starts_with(name + '.')) return false;
    if (const Node* node = fleet.find_node(other)) longer.push_back(node);
    return true;
  });
  return longer.size() == 1 ? longer.front() : nullptr;
}

const Consumer* find_reported_workload(const Fleet& fleet, std::string_view node, std::string_view name) {
  const Consumer* found = fleet.find_consumer(name);
  const Node* host = found == nullptr ? fleet.find_node(node) : nullptr;
  if (host == nullptr) return found;
  host->consumers.for_each([&](const Uuid& /*uuid*/, const Cow<Consumer>& consumer) {
    if (consumer->constraints().property(kAliasProperty).text() == name) found = consumer.get();
  });
  return found;
}

}  // namespace berth
