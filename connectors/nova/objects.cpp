#include "connectors/nova/objects.h"

#include "base/dates.h"
#include "base/text.h"
#include "core/standard_names.h"
#include "service/cloud/description.h"

namespace berth::nova {
namespace {

Timestamp time_in(const Json& text) { return static_cast<Timestamp>(parse_iso_time(text.text()).value_or(0)); }

}  // namespace

bool is_name(std::string_view text) {
  const auto characters = std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
  return characters > 0 && std::cmp_less_equal(characters, kMaxNameLength) && printable(text) == text;
}

Metadata read_metadata(const Json& object) {
  Metadata metadata;
  for (const auto& [key, value] : object.members()) {
    if (is_name(key) && value.as<std::string>() != nullptr && (value.text().empty() || is_name(value.text())))
      metadata[key] = value.text();
  }
  return metadata;
}

Server::Server(const Json& json)
    : uuid(Uuid::parse(json["id"].text()).value_or(Uuid())),
      name(trim(json["name"].text())),
      status(json["status"].text()),
      task(json["OS-EXT-STS:task_state"].text()),
      node(json["OS-EXT-SRV-ATTR:hypervisor_hostname"].text()),
      project(json["tenant_id"].text()),
      // Before microversion 2.96, Nova does not show whether a zone was asked for, so the present one must count.
      zone(json[json.find("pinned_availability_zone") != nullptr ? "pinned_availability_zone"
                                                                 : "OS-EXT-AZ:availability_zone"]
               .text()),
      flavor(json["flavor"]["original_name"].text()),
      extra_specs(read_metadata(json["flavor"]["extra_specs"])),
      image(json["image"]["id"].text()),
      power_state(json["OS-EXT-STS:power_state"].integer()),
      created_at(time_in(json["created"])),
      updated_at(time_in(json["updated"])) {
  if (!is_name(name) || Uuid::parse(name)) name.clear();
  if (const Json* properties = json["image"].find("properties")) image_properties = read_metadata(*properties);
}

bool Server::is_at_rest() const {
  return task.empty() && status != "MIGRATING" && status != "RESIZE" && status != "VERIFY_RESIZE" &&
         status != "REVERT_RESIZE";
}

void read_server_group(const Json& json, std::map<Uuid, Group>& groups) {
  const auto* policy = std::ranges::find(kPolicyNames, json["policy"].text());
  if (policy == kPolicyNames.end()) return;
  const std::string_view name = trim(json["name"].text());
  const Json& most = json["rules"]["max_server_per_host"];
  const Group group{.name = unique_name(is_name(name) && !Uuid::parse(name) ? name : "",
                                        Uuid::parse(json["id"].text()).value_or(Uuid())),
                    .policy = static_cast<Policy>(policy - kPolicyNames.begin()),
                    .max_per_domain = std::max<std::int64_t>(most.integer(parse_integer(most.text()).value_or(1)), 1)};
  for (const Json& member : json["members"].items()) groups[Uuid::parse(member.text()).value_or(Uuid())] = group;
}

}  // namespace berth::nova
