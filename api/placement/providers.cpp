// Resource providers and their aggregates.
#include <set>

#include "api/placement/filters.h"
#include "api/placement/handlers.h"

namespace berth::placement {
namespace {

void write_provider(JsonWriter& out, const Call& call, const Provider& provider, const Node& tree) {
  constexpr std::array<std::pair<std::string_view, int>, 5> kLinksSince{
      {{"inventories", 0}, {"usages", 0}, {"aggregates", 1}, {"traits", 6}, {"allocations", 11}}};
  out.field("uuid", provider.uuid).field("name", provider.name).field("generation", provider.generation);
  out.array("links", [&] {
    const std::string self = call.prefix + "/resource_providers/" + provider.uuid.text();
    out.object([&] { out.field("rel", "self").field("href", self); });
    for (const auto& link : kLinksSince) {
      if (call.version >= link.second)
        out.object([&] { out.field("rel", link.first).field("href", (self + '/').append(link.first)); });
    }
  });
  if (call.version < 14) return;
  provider.parent ? out.field("parent_provider_uuid", *provider.parent) : out.key("parent_provider_uuid").null();
  out.field("root_provider_uuid", tree.root().uuid);
}

Response provider_response(const Call& call, const Fleet& fleet, const Uuid& uuid) {
  const Provider& provider = *fleet.provider(uuid);
  return fresh(call, provider.updated_at,
               [&](JsonWriter& out) { write_provider(out, call, provider, *fleet.tree_of(uuid)); });
}

bool is_selected(const Provider& provider, const RequestGroup& wanted) {
  const auto has_room = [&](const Amount& each) {
    const Inventory* inventory = provider.inventory(each.resource);
    return inventory != nullptr && inventory->fits(each.amount);
  };
  return wanted.traits.is_met_by(provider.traits) && wanted.aggregates.is_met_by(provider.aggregates) &&
         std::ranges::all_of(wanted.resources, has_room);
}

void check_reparenting(const Call& call, const Fleet& fleet, const Provider& old, const std::optional<Uuid>& parent) {
  const bool is_missing = parent && fleet.provider(*parent) == nullptr;
  if (call.version >= 37 || !old.parent || parent == old.parent || is_missing) return;
  invalid("{}-parenting a provider is not currently allowed.", parent ? "re" : "un");
}

// A name that is taken is a conflict as it stands; anything else is the caller's mistake, and says whose.
void save_provider(Transaction& transaction, Provider provider, std::string_view preamble,
                   const std::function<void()>& check) {
  try {
    check();
    transaction.put_provider(std::move(provider));
  } catch (const Error& error) {
    if (error.fault() != Fault::kInvalid) throw;
    invalid("{}{}", preamble, error.what());
  }
}

Response aggregates_response(const Call& call, const Provider& provider, const std::vector<Uuid>& aggregates) {
  return fresh(call, 0, [&](JsonWriter& out) {
    out.field("aggregates", aggregates);
    if (call.version >= 19) out.field("resource_provider_generation", provider.generation);
  });
}

}  // namespace

Outcome list_providers(Call& call) {
  check_query(call, shapes().provider_query);
  const RequestGroup wanted = read_group(call, "");
  const Fleet& fleet = call.fleet();
  check_traits_exist(fleet, wanted.traits, "Invalid trait(s) in \"required\" parameter: ");
  check_classes_exist(fleet, wanted.resources);
  const std::string_view name = call.parameter("name").value_or("");
  const auto uuid = parse_loose_uuid(call.parameter("uuid").value_or(""));
  Timestamp modified = 0;
  Response response = json_response(200, [&](JsonWriter& out) {
    const auto consider = [&](const Provider& provider, const Node& tree) {
      if ((!name.empty() && provider.name != name) || (uuid && provider.uuid != *uuid) ||
          !is_selected(provider, wanted))
        return;
      modified = std::max(modified, provider.updated_at);
      out.object([&] { write_provider(out, call, provider, tree); });
    };
    out.array("resource_providers", [&] {
      std::optional<Uuid> within = wanted.in_tree ? wanted.in_tree : uuid;
      if (const Provider* named = !within && !name.empty() ? fleet.provider_named(name) : nullptr) within = named->uuid;
      if (const Node* tree = within ? fleet.tree_of(*within) : nullptr) {
        for (const auto& provider : tree->providers) consider(*provider, *tree);
      } else if (!within && name.empty()) {
        for_each_provider(fleet, consider);
      }
    });
  });
  return fresh(call, modified, std::move(response));
}

Outcome create_provider(Call& call) {
  const Json body = read_body(call, shapes().new_provider);
  const Provider provider{.uuid = parse_loose_uuid(body["uuid"].text()).value_or(Uuid::random()),
                          .name = body["name"].text(),
                          .parent = parse_loose_uuid(body["parent_provider_uuid"].text())};
  return WriteJob([&call, provider](Transaction& transaction) {
    const Fleet& fleet = transaction.fleet();
    const std::string uuid = provider.uuid.text();
    save_provider(transaction, provider,
                  fmt::format("Unable to create resource provider \"{}\", {}: ", provider.name, uuid), [&] {
                    if (provider.name.empty()) invalid("name is required");
                    if (provider.parent == provider.uuid) invalid("parent provider UUID cannot be same as UUID.");
                    if (provider.parent && fleet.provider(*provider.parent) == nullptr)
                      invalid("parent provider UUID does not exist.");
                    // Nova fetches the provider after this conflict, but gives up after one over the name.
                    if (fleet.provider(provider.uuid) != nullptr) {
                      throw Error(Fault::kConflict,
                                  fmt::format("Conflicting resource provider uuid: {} already exists.", uuid),
                                  "placement.duplicate_name");
                    }
                  });
    return located(call, "/resource_providers/" + uuid,
                   call.version >= 20 ? provider_response(call, fleet, provider.uuid) : Response{201});
  });
}

Outcome show_provider(Call& call) {
  return provider_response(call, call.fleet(), require_provider(call.fleet(), call.arguments[0]).uuid);
}

Outcome update_provider(Call& call) {
  return WriteJob([&call](Transaction& transaction) {
    const Fleet& fleet = transaction.fleet();
    const Provider old = require_provider(fleet, call.arguments[0]);
    const Json body = read_body(call, shapes().provider_update);
    Provider provider = old;
    provider.name = body["name"].text();
    if (const Json* parent = body.find("parent_provider_uuid")) provider.parent = parse_loose_uuid(parent->text());
    const Provider* namesake = fleet.provider_named(provider.name);
    save_provider(transaction, provider, fmt::format("Unable to save resource provider {}: ", old.uuid.text()), [&] {
      check_reparenting(call, fleet, old, provider.parent);
      if (namesake != nullptr && namesake->uuid != old.uuid && provider.parent == old.parent) {
        throw Error(Fault::kConflict, fmt::format("Conflicting resource provider {} already exists.", provider.name),
                    "placement.duplicate_name");
      }
    });
    return provider_response(call, fleet, old.uuid);
  });
}

Outcome delete_provider(Call& call) {
  return WriteJob([&uuid = call.arguments[0]](Transaction& transaction) {
    const auto parsed = Uuid::parse(uuid);
    if (!parsed || transaction.fleet().provider(*parsed) == nullptr)
      fail(Fault::kNotFound, "No resource provider with uuid {} found for delete", uuid);
    transaction.drop_provider(*parsed);
    return no_content();
  });
}

Outcome show_aggregates(Call& call) {
  const Provider& provider = require_provider(call.fleet(), call.arguments[0]);
  std::vector<Uuid> aggregates = provider.aggregates;
  std::ranges::sort(aggregates, {}, [&](const Uuid& uuid) {
    const auto* known = call.fleet().aggregates().find(uuid);
    return known != nullptr ? (*known)->serial : 0;
  });
  return aggregates_response(call, provider, aggregates);
}

Outcome set_aggregates(Call& call) {
  return WriteJob([&call](Transaction& transaction) {
    Provider provider = require_provider(transaction.fleet(), call.arguments[0]);
    const bool guarded = call.version >= 19;
    const Json body = read_body(call, guarded ? shapes().aggregates : shapes().aggregate_list);
    if (guarded) {
      check_generation(provider, body,
                       "Resource provider's generation already changed. Please update the generation and try again.");
      ++provider.generation;
    }
    provider.aggregates.clear();
    std::set<Uuid> seen;
    for (const auto& item : (guarded ? body["aggregates"] : body).items()) {
      if (const Uuid uuid = *parse_loose_uuid(item.text()); seen.insert(uuid).second)
        provider.aggregates.push_back(uuid);
    }
    transaction.put_provider(provider);
    return aggregates_response(call, provider, provider.aggregates);
  });
}

}  // namespace berth::placement
