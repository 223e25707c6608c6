#include "connectors/placement/contents.h"

#include "base/error.h"

namespace berth::transfer {

Provider in_order(Provider provider) {
  for (auto& inventory : provider.inventories) inventory.used = inventory.held = 0;
  std::ranges::sort(provider.inventories, std::less(), &Inventory::resource);
  std::ranges::sort(provider.traits, std::less());
  std::ranges::sort(provider.aggregates);
  return provider;
}

void Contents::add(Provider provider) {
  const Uuid uuid = provider.uuid;
  providers[uuid] = in_order(std::move(provider));
}

std::vector<const Provider*> Contents::parents_first() const {
  std::multimap<std::optional<Uuid>, const Provider*> children;
  for (const auto& [uuid, provider] : providers) children.emplace(provider.parent, &provider);
  std::vector<const Provider*> order;
  const auto append_children = [&](const std::optional<Uuid>& parent) {
    for (auto [at, end] = children.equal_range(parent); at != end; ++at) order.push_back(at->second);
  };
  append_children(std::nullopt);
  for (std::size_t done = 0; done < order.size();) append_children(order[done++]->uuid);
  if (order.size() != providers.size()) invalid("{} providers have no root", providers.size() - order.size());
  return order;
}

std::string Contents::summary() const {
  return fmt::format("{} providers and {} consumers", providers.size(), consumers.size());
}

void sort_allocations(Consumer& consumer) {
  std::ranges::sort(consumer.allocations, {},
                    [](const Allocation& held) { return std::pair(held.provider, held.resource.text()); });
}

Contents contents_of(const Fleet& fleet, const PlacementConfig& config) {
  Contents contents;
  fleet.for_each_node([&](const Node& node) {
    for (const auto& provider : node.providers) contents.add(*provider);
  });
  fleet.consumers().for_each([&](const Uuid& uuid, const Cow<Consumer>& stored) {
    Consumer& consumer = contents.consumers[uuid] = *stored;
    if (consumer.project.empty()) consumer.project = config.incomplete_project;
    if (consumer.user.empty()) consumer.user = config.incomplete_user;
    sort_allocations(consumer);
  });
  for (const NameKind kind : kNameKinds) {
    fleet.added_names(kind).for_each([&](const std::string& name, Timestamp) { contents.names[kind].insert(name); });
  }
  return contents;
}

void load_contents(Transaction& transaction, const Contents& contents) {
  for (const auto& [kind, names] : contents.names) {
    for (const auto& name : names) transaction.ensure_name(kind, Symbol(name));
  }
  for (const Provider* provider : contents.parents_first()) transaction.put_provider(*provider);
  for (const auto& [uuid, consumer] : contents.consumers) {
    for (const auto& held : consumer.allocations) {
      if (transaction.fleet().provider(held.provider)->inventory(held.resource) != nullptr) continue;
      invalid("consumer {} holds {} on provider {}, which has no such inventory; delete that allocation first",
              uuid.text(), held.resource.text(), held.provider.text());
    }
    transaction.amend_consumer(consumer);
  }
}

}  // namespace berth::transfer
