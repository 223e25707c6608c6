#include "api/placement/handlers.h"

namespace berth::placement {
namespace {

constexpr NameKind kClass = NameKind::kResourceClass;

void write_resource_class(JsonWriter& out, const Call& call, const std::string& name) {
  out.field("name", name).array("links", [&] {
    out.object([&] { out.field("rel", "self").field("href", call.prefix + "/resource_classes/" + name); });
  });
}

std::vector<Provider> providers_of(const Fleet& fleet, const Symbol& resource) {
  std::vector<Provider> found;
  for_each_provider(fleet, [&](const Provider& provider, const Node&) {
    if (provider.inventory(resource) != nullptr) found.push_back(provider);
  });
  return found;
}

// Inventories and allocations follow, with no new generation: Placement refers to a class by number.
void rename_everywhere(Transaction& transaction, const Symbol& from, const Symbol& to) {
  std::vector<Consumer> holders;
  transaction.fleet().consumers().for_each([&](const Uuid&, const Cow<Consumer>& consumer) {
    if (std::ranges::count(consumer->allocations, from, &Allocation::resource) > 0) holders.push_back(*consumer);
  });
  const auto rename = [&](auto& entries) {
    for (auto& entry : entries) {
      if (entry.resource == from) entry.resource = to;
    }
  };
  transaction.ensure_name(kClass, to);
  for (auto& provider : providers_of(transaction.fleet(), from)) {
    rename(provider.inventories);
    transaction.record(PutProvider{Cow(std::move(provider))});
  }
  for (auto& consumer : holders) {
    rename(consumer.allocations);
    if (consumer.move) {
      rename(consumer.move.edit().source);
      rename(consumer.move.edit().target);
    }
    transaction.record(PutConsumer{Cow(std::move(consumer))});
  }
  transaction.record(DropName{kClass, std::string(from.text())});
}

}  // namespace

Outcome list_resource_classes(Call& call) {
  return fresh(call, 0, [&](JsonWriter& out) {
    const auto write = [&](const std::string& name, Timestamp = 0) {
      out.object([&] { write_resource_class(out, call, name); });
    };
    out.array("resource_classes", [&] {
      for (const auto& name : standard_names(kClass)) write(name);
      call.fleet().added_names(kClass).for_each(write);
    });
  });
}

Outcome show_resource_class(Call& call) {
  const std::string& name = call.arguments[0];
  require_name(call.fleet(), kClass, name, Fault::kNotFound);
  const Timestamp* made = call.fleet().added_names(kClass).find(name);
  return fresh(call, made != nullptr ? *made : 0, [&](JsonWriter& out) { write_resource_class(out, call, name); });
}

Outcome create_resource_class(Call& call) {
  return WriteJob([&call, name = read_body(call, shapes().resource_class)["name"].text()](Transaction& transaction) {
    if (transaction.fleet().knows(kClass, name))
      fail(Fault::kConflict, "Conflicting resource class already exists: {}", name);
    transaction.ensure_name(kClass, Symbol(name));
    return located(call, "/resource_classes/" + name, {201});
  });
}

Outcome ensure_resource_class(Call& call) {
  const std::string& name = call.arguments[0];
  validate(Json(Json::Object{{"name", Json(name)}}), shapes().resource_class, call.version, "JSON does not validate");
  return WriteJob([&call, &name](Transaction& transaction) {
    const bool known = transaction.fleet().knows(kClass, name);
    transaction.ensure_name(kClass, Symbol(name));
    return located(call, "/resource_classes/" + name, {known ? 204 : 201});
  });
}

Outcome rename_resource_class(Call& call) {
  return WriteJob([&call, name = read_body(call, shapes().resource_class)["name"].text()](Transaction& transaction) {
    const Symbol old = require_name(transaction.fleet(), kClass, call.arguments[0], Fault::kNotFound);
    if (!is_custom_name(old.text())) invalid("Cannot update standard resource class {}", old.text());
    if (name != old.text()) {
      if (transaction.fleet().knows(kClass, name)) fail(Fault::kConflict, "Resource class already exists: {}", name);
      rename_everywhere(transaction, old, Symbol(name));
    }
    return json_response(200, [&](JsonWriter& out) { write_resource_class(out, call, name); });
  });
}

Outcome delete_resource_class(Call& call) {
  return WriteJob([&name = call.arguments[0]](Transaction& transaction) {
    const Symbol resource = require_name(transaction.fleet(), kClass, name, Fault::kNotFound);
    if (!is_custom_name(name))
      invalid("Error in delete resource class: Cannot delete standard resource class {}.", name);
    if (!providers_of(transaction.fleet(), resource).empty()) {
      fail(Fault::kConflict,
           "Error in delete resource class: Cannot delete resource class {}. Class is in use in inventory.", name);
    }
    transaction.record(DropName{kClass, name});
    return no_content();
  });
}

}  // namespace berth::placement
