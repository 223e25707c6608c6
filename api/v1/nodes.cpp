#include <unordered_set>

#include "api/route.h"
#include "api/v1/listing.h"
#include "api/v1/node_json.h"
#include "api/v1/table_report.h"
#include "service/input/field.h"
#include "service/input/names.h"
#include "service/input/node_csv.h"
#include "service/placing/registration.h"

namespace berth::v1 {
namespace {

void check_same_node(const Field& body, const Fleet& fleet, const std::string& name) {
  const auto given = body.find("name");
  const Node* existing = fleet.find_node(name);
  if (given && given->name() != name && (existing == nullptr || existing->root().name != given->name())) {
    given->reject("differs from the name in the path.");
  }
}

Response node_response(int status, const Fleet& fleet, std::string_view name) {
  return json_response(status, [&](JsonWriter& out) { write_node(out, require_node(fleet, name)); });
}

struct NodeUploads {
  std::vector<NodeUpload> nodes;
  TableReport report;
};

// A node that is in `kept` keeps what the body does not mention.
NodeUploads read_nodes(const Call& call, const Fleet* kept) {
  NodeUploads uploads;
  if (call.has_csv()) {
    FleetTable table = read_fleet_table(call.request.body, kept, call.parameter("sheet").value_or(""));
    for (auto& node : table.nodes) uploads.nodes.push_back({std::move(node)});
    uploads.report = std::move(table.report);
    return uploads;
  }
  const Json json = call.json();
  const Field body(json);
  body.allow({"nodes", "next"});
  std::unordered_set<std::string_view> names;
  for (const auto& item : body.at("nodes").items(kMaxNodesAtOnce)) {
    const std::string& name = item.at("name").name();
    if (!names.insert(name).second) item.at("name").reject(quote(name) + " is in the list twice.");
    const Node* known = kept != nullptr ? kept->find_node(name) : nullptr;
    uploads.nodes.push_back(known != nullptr ? NodeUpload{known->root(), read_aggregates(item)}
                                             : read_node(item, name));
    if (known != nullptr) merge_node(item, uploads.nodes.back().node);
  }
  return uploads;
}

// What replacing a node takes from it that somebody must have set.
std::vector<std::string> settings_lost(const Provider& old, const Provider& next) {
  std::vector<std::string> lost;
  if (old.has_trait(kDisabledTrait) && !next.has_trait(kDisabledTrait)) lost.emplace_back("is open again");
  for (const Inventory& before : old.inventories) {
    const Inventory* after = next.inventory(before.resource);
    const std::string resource(before.resource.text());
    if (after == nullptr) lost.push_back("lost " + resource);
    if (after != nullptr && after->allocation_ratio == 1 && before.allocation_ratio != 1)
      lost.push_back("lost its allocation_ratio of " + resource);
    if (after != nullptr && after->reserved == 0 && before.reserved != 0)
      lost.push_back("lost its reserved " + resource);
  }
  const auto is_lost = [&](const Symbol& trait) { return trait != kDisabledTrait && !next.has_trait(trait); };
  if (std::ranges::any_of(old.traits, is_lost)) lost.emplace_back("lost traits");
  if (std::ranges::any_of(old.labels, [&](const Label& each) { return next.label(each.key).empty(); }))
    lost.emplace_back("lost labels");
  if (old.hardware != Hardware() && next.hardware == Hardware())
    lost.emplace_back("lost its bandwidth or threads_per_core");
  if (!old.zone.empty() && next.zone.empty()) lost.emplace_back("lost its zone");
  if (!old.type.empty() && next.type.empty()) lost.emplace_back("lost its type");
  return lost;
}

Response register_uploads(Transaction& transaction, NodeUploads uploads, bool replaces) {
  std::size_t created = 0;
  std::map<std::string, std::pair<std::string, std::size_t>> losses;  // The first node, and how many.
  for (auto& [node, aggregates] : uploads.nodes) {
    if (const Node* old = replaces ? transaction.fleet().find_node(node.name) : nullptr) {
      for (const std::string& loss : settings_lost(old->root(), node))
        ++losses.try_emplace(loss, node.name, 0).first->second.second;
    }
    created += register_node(transaction, std::move(node), aggregates) ? 1 : 0;
  }
  for (const auto& [loss, nodes] : losses) {
    uploads.report.warnings.push_back(
        fmt::format("{} {}{}. PATCH keeps what a body does not mention.", quote(nodes.first), loss,
                    nodes.second > 1 ? fmt::format(", and {} more likewise", nodes.second - 1) : ""));
  }
  return json_response(created > 0 ? 201 : 200, [&](JsonWriter& out) {
    write_report(out.field("created", created).field("updated", uploads.nodes.size() - created), uploads.report);
  });
}

Outcome list_nodes(Call& call) { return listed_nodes(call, write_node); }

Outcome post_nodes(Call& call) {
  return WriteJob([uploads = read_nodes(call, nullptr)](Transaction& transaction) mutable {
    return register_uploads(transaction, std::move(uploads), true);
  });
}

Outcome patch_nodes(Call& call) {
  read_nodes(call, &call.fleet());  // So that a bad body takes none of the writer's time.
  return WriteJob([&call](Transaction& transaction) {
    return register_uploads(transaction, read_nodes(call, &transaction.fleet()), false);
  });
}

Outcome get_node(Call& call) { return node_response(200, call.fleet(), call.arguments[0]); }

Outcome put_node(Call& call) {
  const std::string& name = call.arguments[0];
  check_name(name, "name");
  const Json json = call.json();
  NodeUpload upload = read_node(Field(json), name);
  check_same_node(Field(json), call.fleet(), name);
  return WriteJob([&name, upload = std::move(upload)](Transaction& transaction) {
    const bool created = register_node(transaction, upload.node, upload.aggregates);
    return node_response(created ? 201 : 200, transaction.fleet(), name);
  });
}

Outcome patch_node(Call& call) {
  return WriteJob([&name = call.arguments[0], json = call.json()](Transaction& transaction) {
    Provider node = require_node(transaction.fleet(), name).root();
    merge_node(Field(json), node);
    check_same_node(Field(json), transaction.fleet(), name);
    register_node(transaction, std::move(node), read_aggregates(Field(json)));
    return node_response(200, transaction.fleet(), name);
  });
}

Outcome delete_node(Call& call) {
  return WriteJob([&call](Transaction& transaction) {
    remove_node(transaction, call.arguments[0]);
    return no_content();
  });
}

const RouteRegistration kNodeRoutes{
    {"GET", "/v1/nodes", list_nodes, kRead, kSlow, "List nodes", kNodeListParameters, "", "NodeList"},
    {"POST", "/v1/nodes", post_nodes, kAdmin, kBulk, "Create or replace many nodes, all or none", "sheet",
     "NodeList or CSV", "NodeCounts", 201},
    {"PATCH", "/v1/nodes", patch_nodes, kAdmin, kBulk, "The same, but a node keeps what the body does not mention",
     "sheet", "NodeList or CSV", "NodeCounts", 201},
    {"GET", "/v1/nodes/{name}", get_node, kRead, kQuick, "Show a node", "", "", "Node"},
    {"PUT", "/v1/nodes/{name}", put_node, kAdmin, kQuick, "Create or replace a node", "", "Node", "Node", 201},
    {"PATCH", "/v1/nodes/{name}", patch_node, kAdmin, kQuick, "Change some of a node's fields", "", "Node", "Node"},
    {"DELETE", "/v1/nodes/{name}", delete_node, kAdmin, kQuick, "Remove an empty node", "", "", "", 204},
};

}  // namespace
}  // namespace berth::v1
