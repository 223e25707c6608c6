#include "api/v1/node_json.h"

#include "base/error.h"
#include "service/input/names.h"
#include "service/input/node_csv.h"

namespace berth::v1 {
namespace {

// What a GET adds is accepted and ignored, so that a node can be read, edited and sent back.
void read_inventory(const Field& field, Inventory& inventory) {
  if (field.json().as<Json::Object>() == nullptr) {
    inventory.total = field.integer();
  } else {
    field.allow(
        {"total", "reserved", "allocation_ratio", "min_unit", "max_unit", "step_size", "capacity", "used", "held"});
    if (inventory.total == 0 || field.mentions("total")) inventory.total = field.at("total").integer();
    if (const auto given = field.find("reserved")) inventory.reserved = given->integer(0);
    if (const auto given = field.find("allocation_ratio")) inventory.allocation_ratio = given->number(1e-6, 1e6);
    if (const auto given = field.find("min_unit")) inventory.min_unit = given->integer();
    if (const auto given = field.find("max_unit")) inventory.max_unit = given->integer();
    if (const auto given = field.find("step_size")) inventory.step_size = given->integer();
  }
  check_inventory(inventory, field.place());
}

void merge_resources(const Field& resources, std::vector<Inventory>& inventories) {
  const bool is_patch = !inventories.empty();
  for (const auto& [name, field] : resources.members(kMaxPerNode)) {
    const Symbol resource = vocabulary_name(NameKind::kResourceClass, name, resources.place());
    const auto found = std::ranges::find(inventories, resource, &Inventory::resource);
    if (field.json().is_null() && is_patch) {
      if (found != inventories.end()) inventories.erase(found);
    } else {
      read_inventory(field, found != inventories.end() ? *found : inventories.emplace_back(Inventory{resource}));
    }
  }
  if (inventories.empty()) resources.reject("needs at least one resource class.");
  if (inventories.size() > kMaxPerNode) resources.reject(fmt::format("may have at most {} entries.", kMaxPerNode));
}

// Null makes a figure unknown again.
void merge_hardware(const Field& body, Hardware& hardware) {
  const auto merge = [](const Field& object, std::string_view key, std::int64_t& figure, std::int64_t greatest) {
    if (const auto given = object.find(key); object.mentions(key)) figure = given ? given->integer(1, greatest) : 0;
  };
  merge(body, "threads_per_core", hardware.threads_per_core, kMaxThreadsPerCore);
  if (const auto bandwidth = body.find("bandwidth")) {
    bandwidth->allow({"network", "disk"});
    merge(*bandwidth, "network", hardware.network_bytes, kMaxBandwidth);
    merge(*bandwidth, "disk", hardware.disk_bytes, kMaxBandwidth);
  } else if (body.mentions("bandwidth")) {
    hardware.network_bytes = hardware.disk_bytes = 0;
  }
}

void write_resources(JsonWriter& out, const Provider& provider) {
  out.object("resources", [&] {
    for (const auto& inventory : provider.inventories) {
      out.object(inventory.resource, [&] {
        out.field("capacity", inventory.capacity()).field("used", inventory.used).field("total", inventory.total);
        if (inventory.held > 0) out.field("held", inventory.held);
        out.field("reserved", inventory.reserved).field("allocation_ratio", inventory.allocation_ratio);
        out.field("min_unit", inventory.min_unit)
            .field("max_unit", inventory.max_unit)
            .field("step_size", inventory.step_size);
      });
    }
  });
}

}  // namespace

void merge_node(const Field& body, Provider& node) {
  body.allow({"name", "uuid", "resources", "type", "zone", "traits", "labels", "enabled", "aggregates", "generation",
              "workload_count", "children", "bandwidth", "threads_per_core"});
  merge_hardware(body, node.hardware);
  if (const auto uuid = body.find("uuid")) node.uuid = uuid->uuid();
  if (body.mentions("resources")) merge_resources(body.at("resources"), node.inventories);
  read_symbol(body, "type", node.type);
  read_symbol(body, "zone", node.zone);
  if (const auto labels = body.find("labels")) merge_labels(*labels, node.labels);
  const auto enabled = body.find("enabled");
  const bool disabled = enabled ? !enabled->flag() : node.has_trait(kDisabledTrait);
  if (const auto traits = body.find("traits")) {
    node.traits.clear();
    for (const auto& trait : traits->items(kMaxPerNode)) {
      node.traits.push_back(vocabulary_name(NameKind::kTrait, trait.text(), trait.place()));
    }
  }
  if (enabled) std::erase(node.traits, kDisabledTrait);
  if (disabled) node.traits.push_back(kDisabledTrait);
}

std::optional<std::vector<Uuid>> read_aggregates(const Field& body) {
  const auto listed = body.find("aggregates");
  if (!listed) return std::nullopt;
  std::vector<Uuid> aggregates;
  for (const auto& item : listed->items(kMaxPerNode)) {
    if (std::ranges::find(aggregates, item.uuid()) == aggregates.end()) aggregates.push_back(item.uuid());
  }
  return aggregates;
}

NodeUpload read_node(const Field& body, const std::string& name) {
  Provider node{.name = name};
  merge_node(body, node);
  if (node.inventories.empty()) invalid("{}: resources is required.", body.place());
  return {std::move(node), read_aggregates(body)};
}

void write_node(JsonWriter& out, const Node& node) {
  const Provider& root = node.root();
  out.field("name", root.name).field("uuid", root.uuid).field("generation", root.generation);
  out.field("type", root.type).field("zone", root.zone).field("enabled", !root.has_trait(kDisabledTrait));
  write_resources(out, root);
  out.field("threads_per_core", std::max<std::int64_t>(root.hardware.threads_per_core, 1)).object("bandwidth", [&] {
    if (root.hardware.network_bytes > 0) out.field("network", root.hardware.network_bytes);
    if (root.hardware.disk_bytes > 0) out.field("disk", root.hardware.disk_bytes);
  });
  out.array("traits", [&] {
    for (const auto& trait : root.traits) {
      if (trait != kDisabledTrait) out.value(trait);
    }
  });
  out.object("labels", [&] {
    for (const auto& [key, value] : root.labels) out.field(key, value.text());
  });
  out.field("aggregates", root.aggregates).field("workload_count", node.workload_count());
  if (node.providers.size() == 1) return;
  out.array("children", [&] {
    for (const auto& child : std::span(node.providers).subspan(1)) {
      out.object([&] {
        out.field("name", child->name)
            .field("uuid", child->uuid)
            .field("parent", *child->parent)
            .field("traits", child->traits);
        write_resources(out, *child);
      });
    }
  });
}

}  // namespace berth::v1
