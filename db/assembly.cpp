#include "db/assembly.h"

#include "base/error.h"

namespace berth::db {

void apply_provider_changes(ProvidersByUuid& providers, const NetChanges& journal) {
  for (const auto& [uuid, provider] : journal.providers) providers[uuid] = provider;
  std::erase_if(providers, [](const auto& entry) { return !entry.second; });
  for (const auto& [uuid, touch] : journal.touches) {
    const auto found = providers.find(uuid);
    if (found == providers.end()) fail(Fault::kUnavailable, "the journal names a missing provider, {}", uuid.text());
    found->second.edit().generation = touch.generation;
    found->second.edit().updated_at = touch.updated_at;
  }
}

// Roots by name, then each provider's children by name.
void add_providers(ProvidersByUuid providers, Fleet& fleet) {
  std::vector<Cow<Provider>> by_name;
  by_name.reserve(providers.size());
  for (auto& entry : providers) by_name.push_back(std::move(entry.second));
  std::ranges::sort(by_name, {}, [](const auto& provider) { return std::tie(provider->name, provider->uuid); });

  std::vector<Cow<Provider>> ready;
  std::multimap<Uuid, Cow<Provider>> waiting;
  for (auto& provider : by_name) {
    // Claims are divided by it.
    if (std::ranges::any_of(provider->inventories, [](const Inventory& stock) { return stock.step_size < 1; })) {
      fail(Fault::kUnavailable, "provider {} has a step size below 1", provider->name);
    }
    if (const auto parent = provider->parent) {
      waiting.emplace(*parent, std::move(provider));
    } else {
      ready.push_back(std::move(provider));
    }
  }
  for (std::size_t at = 0; at < ready.size(); ++at) {
    const auto [first, last] = waiting.equal_range(ready[at]->uuid);
    fleet.apply(PutProvider{std::move(ready[at])});
    for (auto child = first; child != last; ++child) ready.push_back(std::move(child->second));
    waiting.erase(first, last);
  }
  if (!waiting.empty()) {
    const auto& [parent, orphan] = *waiting.begin();
    fail(Fault::kUnavailable, "the parent of provider {}, {}, is missing or has no root", orphan->name, parent.text());
  }
}

void add_consumers(std::vector<Cow<Consumer>> consumers, const NetChanges& journal, Fleet& fleet) {
  for (const auto& [uuid, consumer] : journal.consumers) {
    if (consumer) consumers.push_back(consumer);
  }
  for (const auto& consumer : consumers) {
    if (consumer->allocations.empty()) fail(Fault::kUnavailable, "consumer {} holds nothing", consumer->uuid.text());
  }
  try {
    fleet.add_consumers(consumers);
  } catch (const std::logic_error&) {
    const auto is_lost = [&](const Allocation& held) { return fleet.tree_of(held.provider) == nullptr; };
    for (const auto& consumer : consumers) {
      const auto lost = std::ranges::find_if(consumer->allocations, is_lost);
      if (lost == consumer->allocations.end()) continue;
      fail(Fault::kUnavailable, "consumer {} has an allocation, but the ledger has no provider {}",
           consumer->uuid.text(), lost->provider.text());
    }
    throw;
  }
}

Fleet fleet_from(NetChanges net) {
  Fleet fleet;
  for (const auto& change : net.others) fleet.apply(change);
  ProvidersByUuid providers;
  apply_provider_changes(providers, net);
  // With one owner, a provider is changed in place.
  net.providers.clear();
  add_providers(std::move(providers), fleet);
  add_consumers({}, net, fleet);
  return fleet;
}

std::vector<Change> changes_to_build(const Fleet& fleet) {
  std::vector<Change> changes;
  const auto add = [&](Change change) { changes.push_back(std::move(change)); };
  for (const NameKind kind : {NameKind::kTrait, NameKind::kResourceClass})
    fleet.added_names(kind).for_each([&](const std::string& name, Timestamp time) { add(PutName{kind, name, time}); });
  fleet.aggregates().for_each([&](const Uuid&, const auto& aggregate) { add(PutAggregate{aggregate}); });
  fleet.classes().for_each([&](const Symbol&, const auto& declared) { add(PutClass{declared}); });
  fleet.matrices().for_each([&](const Symbol&, const auto& matrix) { add(PutMatrix{matrix}); });
  fleet.documents_by_kind().for_each([&](const std::string& kind, const Fleet::Documents& documents) {
    documents.for_each([&](const std::string& key, const auto& text) { add(PutDocument{kind, key, text}); });
  });
  fleet.for_each_node([&](const Node& node) {
    for (const auto& provider : node.providers) add(PutProvider{provider});
  });
  fleet.consumers().for_each([&](const Uuid&, const auto& consumer) { add(PutConsumer{consumer}); });
  return changes;
}

std::vector<std::string> missing_inventories(const Fleet& fleet) {
  std::vector<std::string> problems;
  fleet.consumers().for_each([&](const Uuid&, const Cow<Consumer>& consumer) {
    for (const auto& held : consumer->allocations) {
      const Provider& provider = *fleet.provider(held.provider);
      if (provider.inventory(held.resource) != nullptr) continue;
      problems.push_back(fmt::format("consumer {} holds {} on provider {}, which has no such inventory",
                                     consumer->display_name(), held.resource.text(), provider.name));
    }
  });
  return problems;
}

}  // namespace berth::db
