#include "connectors/nova/rules.h"

#include "base/text.h"
#include "connectors/nova/api.h"

namespace berth::nova {
namespace {

// The others need their owner first.
const std::set<std::string_view> kMovableStatuses{"ACTIVE", "PAUSED",  "SHUTOFF", "MIGRATING",   "RESIZE",
                                                  "BUILD",  "REBUILD", "REBOOT",  "HARD_REBOOT", "PASSWORD"};
const std::set<std::string_view> kStoppedStatuses{"SHUTOFF", "SUSPENDED", "SHELVED", "SOFT_DELETED"};
const std::map<std::int64_t, std::string> kPowerStates{
    {1, "running"}, {3, "paused"}, {4, "shut down"}, {6, "crashed"}, {7, "suspended"}};
// That of 2025.1, the first release that live-migrates a PCI device which its operator has marked.
constexpr int kFirstToMigrateDevices = 100;
constexpr std::size_t kMostExtraSpecs = 200;

std::string_view value_of(const Metadata& metadata, const std::string& key) {
  const auto found = metadata.find(key);
  return found != metadata.end() ? std::string_view(found->second) : "";
}

float limit_in(const Server& server, const std::string& key, double least, double most) {
  const double limit = parse_number(trim(value_of(server.extra_specs, key))).value_or(0);
  return limit >= least && limit <= most ? static_cast<float>(limit) : 0;
}

// A numbered group's trait may lie on any provider of the host, so only its presence can be asked for.
void add_traits(const Instance& instance, Description& description) {
  std::set<Symbol> required;
  std::set<Symbol> forbidden;
  for (const Metadata* metadata : {&instance.server.extra_specs, &instance.image}) {
    for (const auto& [key, value] : *metadata) {
      const std::string trait = key.substr(key.find(':') + 1);
      if (!key.starts_with("trait") || trait == key || !is_usable_name(NameKind::kTrait, trait)) continue;
      if (value == "required") required.emplace(trait);
      if (value == "forbidden" && key.starts_with("trait:")) forbidden.emplace(trait);
    }
  }
  description.required.assign(required.begin(), required.end());
  std::ranges::set_difference(forbidden, required, std::back_inserter(description.forbidden), std::less());
}

std::set<std::string> tenants_of(const HostAggregate& aggregate) {
  std::set<std::string> tenants;
  for (const auto& [key, text] : aggregate.metadata) {
    if (key.starts_with("filter_tenant_id")) std::ranges::copy(split_list(text), std::inserter(tenants, tenants.end()));
  }
  return tenants;
}

// Which of Nova's aggregate filters are on cannot be asked. So a rule counts if the present host meets it.
Condition<Uuid> membership(const Provider& host, const Server& server, const std::vector<Symbol>& required,
                           std::span<const HostAggregate> aggregates) {
  const auto is_present = [&](const Uuid& aggregate) { return std::ranges::count(host.aggregates, aggregate) > 0; };
  const auto those_that = [&](const auto& holds) {
    std::vector<Uuid> uuids;
    for (const HostAggregate& each : aggregates) {
      if (holds(each)) uuids.push_back(each.uuid);
    }
    std::ranges::sort(uuids);
    return uuids;
  };
  Condition<Uuid> condition;
  const auto bind = [&](std::vector<Uuid> choices) {
    if (std::ranges::any_of(choices, is_present)) condition.any_of.push_back(std::move(choices));
  };
  bind(those_that([&](const HostAggregate& each) { return tenants_of(each).contains(server.project); }));
  const bool is_confined = !condition.any_of.empty();
  for (const auto& spec : server.extra_specs) {
    constexpr std::string_view kScope = "aggregate_instance_extra_specs:";
    if (!spec.first.starts_with(kScope) && spec.first.find(':') != std::string::npos) continue;
    const std::string key = spec.first.substr(spec.first.starts_with(kScope) ? kScope.size() : 0);
    std::set<std::string_view> met;
    for (const HostAggregate& each : aggregates) {
      if (is_present(each.uuid) && each.metadata.contains(key)) met.insert(each.metadata.at(key));
    }
    bind(those_that([&](const HostAggregate& each) {
      return each.metadata.contains(key) && (met.contains(each.metadata.at(key)) ||
                                             std::ranges::count(split_list(each.metadata.at(key)), spec.second) > 0);
    }));
  }
  const auto asks_for_more = [&](const auto& entry) {
    return entry.first.starts_with("trait:") && entry.second == "required" &&
           std::ranges::count(required, Symbol(entry.first.substr(6))) == 0;
  };
  condition.none_of = those_that([&](const HostAggregate& each) {
    const auto tenants = tenants_of(each);
    return !is_present(each.uuid) && (std::ranges::any_of(each.metadata, asks_for_more) ||
                                      (!is_confined && !tenants.empty() && !tenants.contains(server.project)));
  });
  return condition;
}

enum class Devices : std::uint8_t { kMigrate, kStay, kUnknown };

// Only where Nova tracks PCI devices in Placement does anything show which of them are marked live-migratable.
Devices passed_through_devices(const Fleet& fleet, const Instance& instance, int version) {
  if (!instance.server.extra_specs.contains("pci_passthrough:alias")) return Devices::kMigrate;
  Devices devices = version >= kFirstToMigrateDevices ? Devices::kUnknown : Devices::kStay;
  for (const Allocation& held : instance.claim.allocations) {
    const Provider& provider = *fleet.provider(held.provider);
    if (!provider.has_trait(Symbol("COMPUTE_MANAGED_PCI_DEVICE"))) continue;
    if (!provider.has_trait(Symbol("HW_PCI_LIVE_MIGRATABLE"))) return Devices::kStay;
    devices = Devices::kMigrate;
  }
  return devices;
}

std::string why_held(const Fleet& fleet, const Instance& instance, Devices devices) {
  const Server& server = instance.server;
  const auto asked = [&](const std::string& name) {
    const std::string_view by_flavor = value_of(server.extra_specs, "hw:" + name);
    return by_flavor.empty() ? value_of(instance.image, "hw_" + name) : by_flavor;
  };
  if (!kMovableStatuses.contains(server.status))
    return "Nova cannot migrate it in the state " + printable(server.status);
  if (node_holding(fleet, instance.claim.allocations).root().label(kStatusLabel).text().starts_with("unknown"))
    return "its cell does not answer";
  if (instance.group != nullptr && instance.group->policy == Policy::kAffinity)
    return "Nova migrates no member of an affinity group";
  if (server.extra_specs.contains("accel:device_profile")) return "Nova cannot migrate its accelerator";
  if (server.status != "SHUTOFF") {
    if (!asked("tpm_version").empty() && value_of(server.extra_specs, "hw:tpm_secret_security") != "host")
      return "Nova cannot live-migrate its virtual TPM";
    if (parse_boolean(asked("mem_encryption")).value_or(false)) return "Nova cannot live-migrate its encrypted memory";
    if (devices == Devices::kStay) return "Nova cannot live-migrate its PCI devices";
  }
  return std::string(value_of(server.extra_specs, std::string(kHeldProperty.text())));
}

}  // namespace

Description describe_instance(const Fleet& fleet, const Instance& instance, std::span<const HostAggregate> aggregates,
                              int version) {
  const Server& server = instance.server;
  const Devices devices = passed_through_devices(fleet, instance, version);
  Description description{
      .name = server.name,
      .running = !kStoppedStatuses.contains(server.status),
      .created_at = server.created_at,
      .workload_class = Symbol(value_of(server.extra_specs, "berth:class")),
      .limits = {limit_in(server, "berth:max_slowdown", 1, 1e6), limit_in(server, "berth:min_qoe", 0, 1e9)},
      // A refusal does no harm, so a drain may try, but no goal should count on it.
      .sticky = devices == Devices::kUnknown && server.status != "SHUTOFF",
      .zone = Symbol(is_name(server.zone) ? server.zone : ""),
      .group = instance.group != nullptr ? *instance.group : Group()};
  add_traits(instance, description);
  description.member_of =
      membership(node_holding(fleet, instance.claim.allocations).root(), server, description.required, aggregates);
  Metadata& properties = description.properties;
  properties.insert(
      server.extra_specs.begin(),
      std::next(server.extra_specs.begin(), std::min<std::ptrdiff_t>(std::ssize(server.extra_specs), kMostExtraSpecs)));
  if (is_name(server.flavor)) properties["nova:flavor"] = server.flavor;
  properties["nova:status"] = is_name(server.status) ? server.status : "UNKNOWN";
  properties["nova:power"] =
      kPowerStates.contains(server.power_state) ? kPowerStates.at(server.power_state) : "unknown";
  if (std::string why = why_held(fleet, instance, devices); !why.empty())
    properties[std::string(kHeldProperty.text())] = std::move(why);
  return description;
}

}  // namespace berth::nova
