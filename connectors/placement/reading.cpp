#include "connectors/placement/reading.h"

#include "base/error.h"
#include "base/text.h"

namespace berth::transfer {
namespace {

// A missing field must not pass for an empty one, or a wrong answer would be copied as an empty fleet.
const Json& member(const Json& json, std::string_view key) {
  const Json* found = json.find(key);
  if (found == nullptr) invalid("Placement's answer has no {}", quote(key));
  return *found;
}

Uuid uuid_in(const std::string& text) {
  const auto uuid = Uuid::parse(text);
  if (!uuid) invalid("Placement's answer has {} in place of a UUID", quote(text));
  return *uuid;
}

Json part_of(Remote& remote, const Uuid& provider, const std::string& name) {
  return member(remote.get(fmt::format("/resource_providers/{}/{}", provider.text(), name)), name);
}

void add_share(Consumer& consumer, const Uuid& provider, const Json& share) {
  for (const auto& [resource, amount] : member(share, "resources").members())
    consumer.allocations.push_back({provider, Symbol(resource), amount.integer()});
  sort_allocations(consumer);
}

}  // namespace

std::vector<Provider> list_providers(Remote& remote) {
  std::vector<Provider> providers;
  for (const Json answer = remote.get("/resource_providers");
       const Json& listed : member(answer, "resource_providers").items()) {
    const Json& parent = listed["parent_provider_uuid"];
    providers.push_back({.uuid = uuid_in(listed["uuid"].text()),
                         .name = member(listed, "name").text(),
                         .parent = parent.is_null() ? std::nullopt : std::optional(uuid_in(parent.text())),
                         .generation = member(listed, "generation").integer()});
  }
  return providers;
}

std::vector<Uuid> read_aggregates(Remote& remote, const Uuid& provider) {
  std::vector<Uuid> aggregates;
  for (const Json listed = part_of(remote, provider, "aggregates"); const Json& each : listed.items())
    aggregates.push_back(uuid_in(each.text()));
  std::ranges::sort(aggregates);
  return aggregates;
}

Provider read_provider(Remote& remote, Provider listed) {
  for (const Json all = part_of(remote, listed.uuid, "inventories"); const auto& [resource, fields] : all.members()) {
    listed.inventories.push_back({.resource = Symbol(resource),
                                  .total = member(fields, "total").integer(),
                                  .reserved = member(fields, "reserved").integer(),
                                  .min_unit = member(fields, "min_unit").integer(),
                                  .max_unit = member(fields, "max_unit").integer(),
                                  .step_size = std::max<std::int64_t>(member(fields, "step_size").integer(), 1),
                                  .allocation_ratio = member(fields, "allocation_ratio").number()});
  }
  for (const Json traits = part_of(remote, listed.uuid, "traits"); const Json& trait : traits.items())
    listed.traits.emplace_back(trait.text());
  listed.aggregates = read_aggregates(remote, listed.uuid);
  return in_order(std::move(listed));
}

std::vector<Consumer> read_shares(Remote& remote, const Uuid& provider) {
  std::vector<Consumer> consumers;
  for (const Json held = part_of(remote, provider, "allocations"); const auto& [key, share] : held.members()) {
    consumers.push_back({.uuid = uuid_in(key), .generation = member(share, "consumer_generation").integer()});
    add_share(consumers.back(), provider, share);
  }
  return consumers;
}

Consumer read_consumer(Remote& remote, const Uuid& uuid) {
  const Json answer = remote.get("/allocations/" + uuid.text());
  Consumer consumer{.uuid = uuid};
  for (const auto& [provider, share] : member(answer, "allocations").members())
    add_share(consumer, uuid_in(provider), share);
  if (consumer.allocations.empty()) return consumer;
  consumer.generation = member(answer, "consumer_generation").integer();
  consumer.project = Symbol(member(answer, "project_id").text());
  consumer.user = Symbol(member(answer, "user_id").text());
  if (const auto& type = answer["consumer_type"].text(); type != "unknown") consumer.type = Symbol(type);
  return consumer;
}

std::map<NameKind, std::set<std::string>> read_names(Remote& remote) {
  auto names = Contents().names;
  for (const Json answer = remote.get("/traits"); const Json& trait : member(answer, "traits").items())
    names[NameKind::kTrait].insert(trait.text());
  for (const Json answer = remote.get("/resource_classes");
       const Json& entry : member(answer, "resource_classes").items())
    names[NameKind::kResourceClass].insert(entry["name"].text());
  return names;
}

}  // namespace berth::transfer
