#include "api/placement/handlers.h"

namespace berth::placement {
namespace {

const std::string kStaleInventory = "resource provider generation conflict";

Inventory read_one_inventory(Symbol resource, const Json& fields) {
  return {std::move(resource),
          fields["total"].integer(),
          fields["reserved"].integer(0),
          fields["min_unit"].integer(1),
          fields["max_unit"].integer(kMaxAmount),
          fields["step_size"].integer(1),
          fields["allocation_ratio"].number(1)};
}

void check_reserve(const Call& call, const Provider& provider, const Inventory& inventory, std::string_view verb) {
  const bool may_be_empty = call.version >= 26;
  if (inventory.capacity() >= (may_be_empty ? 0 : 1)) return;
  invalid(
      "Unable to {0} inventory for resource provider {1}: Invalid inventory for '{2}' on resource provider '{1}'. "
      "The reserved value is greater than {3}total.",
      verb, provider.uuid.text(), inventory.resource.text(), may_be_empty ? "" : "or equal to ");
}

void write_inventory(JsonWriter& out, const Inventory& inventory) {
  out.field("total", inventory.total).field("reserved", inventory.reserved).field("min_unit", inventory.min_unit);
  out.field("max_unit", inventory.max_unit)
      .field("step_size", inventory.step_size)
      .field("allocation_ratio", inventory.allocation_ratio);
}

Response inventory_response(const Call& call, const Provider& provider, const Symbol& resource) {
  return fresh(call, provider.updated_at, [&](JsonWriter& out) {
    write_inventory(out, *provider.inventory(resource));
    out.field("resource_provider_generation", provider.generation);
  });
}

Response inventories_response(const Call& call, const Provider& provider) {
  return fresh(call, provider.updated_at, [&](JsonWriter& out) {
    out.field("resource_provider_generation", provider.generation).object("inventories", [&] {
      for (const auto& inventory : provider.inventories)
        out.object(inventory.resource, [&] { write_inventory(out, inventory); });
    });
  });
}

}  // namespace

std::vector<Inventory> read_inventories(const Fleet& fleet, const Json& by_class, std::string_view preamble) {
  std::vector<Inventory> inventories;
  for (const auto& [name, fields] : by_class.members()) {
    inventories.push_back(
        read_one_inventory(require_name(fleet, NameKind::kResourceClass, name, Fault::kInvalid, preamble), fields));
  }
  return inventories;
}

Outcome list_inventories(Call& call) {
  return inventories_response(call, require_provider(call.fleet(), call.arguments[0]));
}

Outcome show_inventory(Call& call) {
  const Provider& provider = require_provider(call.fleet(), call.arguments[0]);
  const Symbol resource(call.arguments[1]);
  if (provider.inventory(resource) == nullptr)
    fail(Fault::kNotFound, "No inventory of class {} for {}", call.arguments[1], call.arguments[0]);
  return inventory_response(call, provider, resource);
}

Outcome create_inventory(Call& call) {
  return WriteJob([&call](Transaction& transaction) {
    Provider provider = require_provider(transaction.fleet(), call.arguments[0]);
    const Json body = read_body(call, shapes().new_inventory);
    const std::string& name = body["resource_class"].text();
    const Inventory inventory = read_one_inventory(Symbol(name), body);
    check_reserve(call, provider, inventory, "create");
    require_name(transaction.fleet(), NameKind::kResourceClass, name, Fault::kInvalid,
                 fmt::format("Unable to create inventory for resource provider {}: ", provider.uuid.text()));
    if (provider.inventory(inventory.resource) != nullptr) {
      throw Error(Fault::kConflict, fmt::format("Update conflict: the provider already has an inventory of {}.", name),
                  kConcurrentUpdate);
    }
    provider.inventories.push_back(inventory);
    Response response = inventory_response(call, advance(transaction, provider), inventory.resource);
    response.status = 201;
    return located(call, fmt::format("/resource_providers/{}/inventories/{}", provider.uuid.text(), name),
                   std::move(response));
  });
}

Outcome set_inventories(Call& call) {
  return WriteJob([&call](Transaction& transaction) {
    Provider provider = require_provider(transaction.fleet(), call.arguments[0]);
    const Json body = read_body(call, shapes().inventories);
    check_generation(provider, body, kStaleInventory);
    provider.inventories = read_inventories(
        transaction.fleet(), body["inventories"],
        fmt::format("Unknown resource class in inventory for resource provider {}: ", provider.uuid.text()));
    for (const auto& inventory : provider.inventories) check_reserve(call, provider, inventory, "update");
    explaining("update conflict: ", [&] { advance(transaction, provider); });
    return inventories_response(call, *transaction.fleet().provider(provider.uuid));
  });
}

Outcome update_inventory(Call& call) {
  return WriteJob([&call](Transaction& transaction) {
    Provider provider = require_provider(transaction.fleet(), call.arguments[0]);
    const Json body = read_body(call, shapes().inventory_update);
    check_generation(provider, body, kStaleInventory);
    const Inventory inventory = read_one_inventory(Symbol(call.arguments[1]), body);
    check_reserve(call, provider, inventory, "update");
    require_name(transaction.fleet(), NameKind::kResourceClass, call.arguments[1], Fault::kNotFound);
    const auto found = std::ranges::find(provider.inventories, inventory.resource, &Inventory::resource);
    if (found == provider.inventories.end()) {
      invalid("No inventory record with resource class for resource provider {}: No inventory of class {} found.",
              provider.uuid.text(), call.arguments[1]);
    }
    *found = inventory;
    return inventory_response(call, advance(transaction, provider), inventory.resource);
  });
}

Outcome delete_inventories(Call& call) {
  return WriteJob([&call](Transaction& transaction) {
    Provider provider = require_provider(transaction.fleet(), call.arguments[0]);
    provider.inventories.clear();
    advance(transaction, std::move(provider));
    return no_content();
  });
}

Outcome delete_inventory(Call& call) {
  return WriteJob([&call](Transaction& transaction) {
    Provider provider = require_provider(transaction.fleet(), call.arguments[0]);
    const std::string& name = call.arguments[1];
    const std::string missing = fmt::format("No inventory of class {} found for delete", name);
    const Symbol resource =
        require_name(transaction.fleet(), NameKind::kResourceClass, name, Fault::kNotFound, missing + ": ");
    if (std::erase_if(provider.inventories, [&](const Inventory& each) { return each.resource == resource; }) == 0)
      throw Error(Fault::kNotFound, missing);
    try {
      advance(transaction, std::move(provider));
    } catch (const Error& in_use) {
      throw Error(Fault::kConflict, fmt::format("Unable to delete inventory of class {}: {}", name, in_use.what()),
                  kConcurrentUpdate);
    }
    return no_content();
  });
}

}  // namespace berth::placement
