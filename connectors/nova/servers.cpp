#include "connectors/nova/servers.h"

#include "base/dates.h"
#include "base/error.h"

namespace berth::nova {
namespace {

// Nova's hosts stamp their own changes, and commit them later.
constexpr Timestamp kOverlapSeconds = 300;
// A whole list also finds what changes no server's time, such as a group that is deleted.
constexpr double kSecondsBetweenWholeLists = 3600;
const std::string kAllServers = "/servers/detail?all_tenants=true&";

}  // namespace

const Server* Servers::find(const Uuid& uuid) const {
  const auto found = servers_.find(uuid);
  return found != servers_.end() ? &found->second : nullptr;
}

const Group* Servers::group_of(const Uuid& server) const {
  const auto found = groups_.find(server);
  return found != groups_.end() ? &found->second : nullptr;
}

const Metadata& Servers::image_of(Api& api, const Server& server) {
  if (server.image_properties) return *server.image_properties;
  if (!images_.contains(server.image))
    images_[server.image] = server.image.empty() ? Metadata() : read_metadata(api.image(server.image));
  return images_.at(server.image);
}

void Servers::take(const Json& json) {
  Server server(json);
  if (server.updated_at == 0) return;
  if (server.status == "DELETED") {
    servers_.erase(server.uuid);
    return;
  }
  const Uuid uuid = server.uuid;
  are_groups_due_ |= servers_.insert_or_assign(uuid, std::move(server)).second;
}

void Servers::list_all(Api& api) {
  std::set<Uuid> listed;
  api.for_each(kAllServers, "servers", [&](const Json& json) {
    listed.insert(Uuid::parse(json["id"].text()).value_or(Uuid()));
    take(json);
  });
  std::erase_if(servers_, [&](const auto& entry) { return !listed.contains(entry.first); });
  images_.clear();
  are_groups_due_ = true;
  since_whole_list_.emplace();
}

void Servers::list_groups(Api& api) {
  std::map<Uuid, Group> groups;
  for (std::size_t offset = 0;;) {
    const Json page = api.get(fmt::format("/os-server-groups?all_projects=true&offset={}", offset));
    if (page["server_groups"].items().empty()) break;
    offset += page["server_groups"].items().size();
    for (const Json& group : page["server_groups"].items()) read_server_group(group, groups);
  }
  groups_ = std::move(groups);
  are_groups_due_ = false;
}

void Servers::refresh(Api& api, bool has_silent_cell) {
  const auto take_each = std::bind_front(&Servers::take, this);
  const std::string changes =
      known_until_ > 0 ? fmt::format("{}changes-since={}&", kAllServers, iso_time(known_until_ - kOverlapSeconds))
                       : kAllServers;
  if (has_silent_cell) {
    try {
      api.for_each(changes, "servers", take_each);
    } catch (const Error& error) {
      if (error.fault() != Fault::kUnavailable) throw;
      // Only the first page of a list with no filter is sure to come while a cell is silent.
      std::ranges::for_each(api.get("/servers/detail?all_tenants=true")["servers"].items(), take_each);
    }
  } else if (!since_whole_list_ || since_whole_list_->seconds() > kSecondsBetweenWholeLists) {
    list_all(api);
  } else {
    api.for_each(changes, "servers", take_each);
  }
  if (are_groups_due_) list_groups(api);
  if (has_silent_cell) return;
  for (const auto& [uuid, server] : servers_) known_until_ = std::max(known_until_, server.updated_at);
}

}  // namespace berth::nova
