// Allocations, the reshaper, and the usages that they add up to.
#include <map>
#include <set>

#include "api/placement/handlers.h"
#include "base/text.h"
#include "service/ledger/migrations.h"

namespace berth::placement {
namespace {

// Workloads placed through /v1 may have neither.
const Symbol& project_of(const Call& call, const Consumer& consumer) {
  return consumer.project.empty() ? call.config->placement.incomplete_project : consumer.project;
}
const Symbol& user_of(const Call& call, const Consumer& consumer) {
  return consumer.user.empty() ? call.config->placement.incomplete_user : consumer.user;
}
std::string_view type_of(const Consumer& consumer) { return consumer.type.empty() ? "unknown" : consumer.type.text(); }

const Consumer* consumer_in_path(const Call& call, const Fleet& fleet) {
  const auto uuid = Uuid::parse(call.arguments[0]);
  return uuid ? fleet.consumer(*uuid) : nullptr;
}

Uuid read_consumer_uuid(std::string_view text) {
  const auto uuid = parse_loose_uuid(text);
  if (!uuid) invalid("Malformed consumer_uuid: {}", text);
  return *uuid;
}

// The consumer as the body would leave it, but for its allocations.
Consumer read_consumer(const Call& call, const Fleet& fleet, const Uuid& uuid, const Json& body) {
  const Consumer* old = fleet.consumer(uuid);
  const Json& generation = body["consumer_generation"];
  if (call.version >= 28 && (old != nullptr ? generation.integer(-1) != old->generation : !generation.is_null())) {
    throw Error(Fault::kConflict,
                fmt::format("consumer generation conflict - expected {} but got {}",
                            old != nullptr ? std::to_string(old->generation) : "null",
                            generation.is_null() ? "None" : generation.dump()),
                kConcurrentUpdate);
  }
  Consumer consumer = old != nullptr ? *old : Consumer{uuid};
  consumer.allocations.clear();
  // Whoever writes allocations here is in charge of them, also of a move that berth had begun.
  consumer.move = {};
  consumer.project = call.version >= 8 ? Symbol(body["project_id"].text()) : call.config->placement.incomplete_project;
  consumer.user = call.version >= 8 ? Symbol(body["user_id"].text()) : call.config->placement.incomplete_user;
  if (call.version >= 38) consumer.type = Symbol(body["consumer_type"].text());
  return consumer;
}

std::vector<Allocation> read_allocations(const Fleet& fleet, const Json& shares) {
  std::vector<Allocation> allocations;
  const auto add = [&](const std::string& provider, const Json& share) {
    const auto uuid = parse_loose_uuid(provider);
    if (!uuid || fleet.provider(*uuid) == nullptr)
      invalid("Allocation for resource provider '{}' that does not exist.", provider);
    std::erase_if(allocations, [&](const Allocation& earlier) { return earlier.provider == *uuid; });
    for (const auto& [name, amount] : share["resources"].members())
      allocations.push_back({*uuid, Symbol(name), amount.integer()});
  };
  for (const auto& share : shares.items()) add(share["resource_provider"]["uuid"].text(), share);
  for (const auto& [provider, share] : shares.members()) add(provider, share);
  return allocations;
}

std::vector<Consumer> read_consumers(const Call& call, const Fleet& fleet, const Json& by_uuid) {
  std::vector<Consumer> consumers;
  std::set<Uuid> seen;
  for (const auto& [key, body] : by_uuid.members()) {
    consumers.push_back(read_consumer(call, fleet, read_consumer_uuid(key), body));
    if (!seen.insert(consumers.back().uuid).second) invalid("The consumer {} is in the body twice.", key);
  }
  for (std::size_t at = 0; at < consumers.size(); ++at) {
    consumers[at].allocations = read_allocations(fleet, by_uuid.members()[at].second["allocations"]);
  }
  return consumers;
}

void write_claims(Transaction& transaction, std::vector<Consumer> consumers,
                  const std::function<std::string()>& preamble) {
  for (const auto& consumer : consumers) {
    for (const auto& allocation : consumer.allocations) {
      const std::string_view name = allocation.resource.text();
      if (!transaction.fleet().knows(NameKind::kResourceClass, name))
        invalid("{}No such resource class {}.", preamble(), name);
    }
  }
  if (consumers.size() == 1) transaction.events().origin.workload = consumers.front().display_name();
  carry_descriptions(transaction, consumers);
  transaction.write_consumers(std::move(consumers));
}

void write_share(JsonWriter& out, const Consumer& consumer, const Uuid& provider) {
  out.object("resources", [&] {
    for (const auto& allocation : consumer.allocations) {
      if (allocation.provider == provider) out.field(allocation.resource, allocation.amount);
    }
  });
}

void check_reshaped_providers(const Fleet& fleet, const Json& inventories) {
  for (const auto& [key, entry] : inventories.members()) {
    const Provider* provider = fleet.provider(Uuid::parse(key).value_or(Uuid()));
    if (provider == nullptr || !Uuid::parse(key)) {
      throw Error(
          Fault::kInvalid,
          fmt::format("Resource provider {0} in inventories not found: No resource provider with uuid {0} found", key),
          "placement.resource_provider.not_found");
    }
    check_generation(*provider, entry,
                     fmt::format("resource provider generation conflict for provider {}: actual: {}, given: {}", key,
                                 provider->generation, entry["resource_provider_generation"].integer()));
  }
}

struct Usage {
  std::map<Symbol, std::int64_t> amounts;
  std::int64_t consumers = 0;
};

}  // namespace

Outcome show_allocations(Call& call) {
  const Consumer* consumer = consumer_in_path(call, call.fleet());
  if (consumer == nullptr) return fresh(call, 0, [](JsonWriter& out) { out.key("allocations").raw("{}"); });
  std::set<Uuid> providers;
  for (const auto& allocation : consumer->allocations) providers.insert(allocation.provider);
  return fresh(call, consumer->updated_at, [&](JsonWriter& out) {
    out.object("allocations", [&] {
      for (const auto& uuid : providers) {
        out.object(uuid, [&] {
          write_share(out.field("generation", call.fleet().provider(uuid)->generation), *consumer, uuid);
        });
      }
    });
    if (call.version >= 12)
      out.field("project_id", project_of(call, *consumer)).field("user_id", user_of(call, *consumer));
    if (call.version >= 28) out.field("consumer_generation", consumer->generation);
    if (call.version >= 38) out.field("consumer_type", type_of(*consumer));
  });
}

Outcome show_provider_allocations(Call& call) {
  const Provider* provider = nullptr;
  explaining(fmt::format("Resource provider '{}' not found: ", call.arguments[0]),
             [&] { provider = &require_provider(call.fleet(), call.arguments[0]); });
  return fresh(call, 0, [&](JsonWriter& out) {
    out.field("resource_provider_generation", provider->generation).object("allocations", [&] {
      call.fleet().tree_of(provider->uuid)->consumers.for_each([&](const Uuid& uuid, const Cow<Consumer>& consumer) {
        if (std::ranges::count(consumer->allocations, provider->uuid, &Allocation::provider) == 0) return;
        out.object(uuid, [&] {
          write_share(out, *consumer, provider->uuid);
          if (call.version >= 28) out.field("consumer_generation", consumer->generation);
        });
      });
    });
  });
}

Outcome set_allocations(Call& call) {
  const Uuid uuid = read_consumer_uuid(call.arguments[0]);
  return WriteJob([&call, uuid, body = read_body(call, shapes().allocation)](Transaction& transaction) {
    std::vector<Consumer> alone;
    alone.push_back(read_consumer(call, transaction.fleet(), uuid, body));
    alone.front().allocations = read_allocations(transaction.fleet(), body["allocations"]);
    write_claims(transaction, std::move(alone),
                 [&] { return fmt::format("Unable to allocate inventory for consumer {}: ", uuid.text()); });
    if (const Consumer* placed = transaction.fleet().consumer(uuid))
      call.log_note = " on " + quote(node_name_of(transaction.fleet(), *placed));
    return no_content();
  });
}

Outcome set_many_allocations(Call& call) {
  return WriteJob([&call, body = read_body(call, shapes().allocations)](Transaction& transaction) {
    write_claims(transaction, read_consumers(call, transaction.fleet(), body),
                 [] { return "Unable to allocate inventory "; });
    return no_content();
  });
}

Outcome delete_allocations(Call& call) {
  return WriteJob([&call](Transaction& transaction) {
    const Consumer* consumer = consumer_in_path(call, transaction.fleet());
    if (consumer == nullptr) fail(Fault::kNotFound, "No allocations for consumer '{}'", call.arguments[0]);
    release(transaction, *consumer);
    return no_content();
  });
}

// Allocations move while each provider has both its old and its new inventories; the old ones then go.
Outcome reshape(Call& call) {
  return WriteJob([&call, body = read_body(call, shapes().reshape)](Transaction& transaction) {
    constexpr const char* kMalformed = "malformed reshaper data: ";
    const Fleet& fleet = transaction.fleet();
    check_reshaped_providers(fleet, body["inventories"]);
    auto consumers = read_consumers(call, fleet, body["allocations"]);
    const auto set_each = [&](bool keep_old) {
      for (const auto& [uuid, entry] : body["inventories"].members()) {
        Provider provider = require_provider(fleet, uuid);
        const auto old = std::exchange(provider.inventories, read_inventories(fleet, entry["inventories"], kMalformed));
        if (keep_old && provider.inventories.empty()) continue;
        for (const auto& inventory : old) {
          if (keep_old && provider.inventory(inventory.resource) == nullptr) provider.inventories.push_back(inventory);
        }
        explaining("update conflict: ", [&] { advance(transaction, provider); });
      }
    };
    set_each(true);
    write_claims(transaction, std::move(consumers), [] { return kMalformed; });
    set_each(false);
    return no_content();
  });
}

Outcome show_provider_usages(Call& call) {
  const Provider& provider = require_provider(call.fleet(), call.arguments[0]);
  return fresh(call, 0, [&](JsonWriter& out) {
    out.field("resource_provider_generation", provider.generation).object("usages", [&] {
      for (const auto& inventory : provider.inventories) out.field(inventory.resource, inventory.used);
    });
  });
}

Outcome show_usages(Call& call) {
  check_query(call, shapes().usage_query);
  const Symbol project(*call.parameter("project_id"));
  const Symbol user(call.parameter("user_id").value_or(""));
  const auto type = call.parameter("consumer_type");
  const bool together = call.version < 38 || type == "all";
  std::map<std::string_view, Usage> by_type;
  call.fleet().consumers().for_each([&](const Uuid&, const Cow<Consumer>& consumer) {
    if (project_of(call, *consumer) != project || (!user.empty() && user_of(call, *consumer) != user)) return;
    if (!together && type && type_of(*consumer) != *type) return;
    Usage& usage = by_type[together ? "all" : type_of(*consumer)];
    ++usage.consumers;
    for (const auto& allocation : consumer->allocations) usage.amounts[allocation.resource] += allocation.amount;
  });
  return fresh(call, 0, [&](JsonWriter& out) {
    out.object("usages", [&] {
      for (const auto& entry : by_type) {
        const auto write_amounts = [&] {
          for (const auto& [resource, amount] : entry.second.amounts) out.field(resource, amount);
          if (call.version >= 38) out.field("consumer_count", entry.second.consumers);
        };
        call.version >= 38 ? void(out.object(entry.first, write_amounts)) : write_amounts();
      }
    });
  });
}

}  // namespace berth::placement
