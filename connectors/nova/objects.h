// What berth keeps of Nova's answers.
#pragma once

#include <map>
#include <set>

#include "base/json.h"
#include "core/workload.h"

namespace berth::nova {

using Metadata = std::map<std::string, std::string>;

// Whether berth can hold the text as a name, a key or a value.
bool is_name(std::string_view text);
// The members that are such texts; a value may be empty too.
Metadata read_metadata(const Json& object);

struct Server {
  explicit Server(const Json& json);

  Uuid uuid;
  std::string name;
  std::string status;
  std::string task;
  std::string node;
  std::string project;
  std::string zone;  // The one that it must stay in; empty for any.
  std::string flavor;
  Metadata extra_specs;
  std::string image;                         // Empty if it boots from a volume.
  std::optional<Metadata> image_properties;  // Nova gives them from microversion 2.98.
  std::int64_t power_state = 0;
  Timestamp created_at = 0;
  Timestamp updated_at = 0;  // 0 for the stub of a server whose cell does not answer.

  [[nodiscard]] bool is_at_rest() const;
  bool operator==(const Server&) const = default;
};

struct HostAggregate {
  Uuid uuid;
  std::set<std::string> hosts;
  Metadata metadata;
};

// Each server's group, by the server's UUID, is added to `groups`.
void read_server_group(const Json& json, std::map<Uuid, Group>& groups);

}  // namespace berth::nova
