// Nova's servers, their groups and their images, kept current by asking for what has changed.
#pragma once

#include "base/clock.h"
#include "connectors/nova/api.h"
#include "connectors/nova/objects.h"

namespace berth::nova {

// For one thread. Each method that takes the API throws Error.
class Servers {
 public:
  // Nova leaves a silent cell's servers out of a filtered list, or else fails it. So while `has_silent_cell`, what is
  // known of them stays, and their changes are asked for again later.
  void refresh(Api& api, bool has_silent_cell);

  // Null if Nova has none.
  [[nodiscard]] const Server* find(const Uuid& uuid) const;
  [[nodiscard]] const Group* group_of(const Uuid& server) const;
  const Metadata& image_of(Api& api, const Server& server);

 private:
  void take(const Json& json);
  void list_all(Api& api);
  void list_groups(Api& api);

  std::map<Uuid, Server> servers_;
  std::map<Uuid, Group> groups_;
  std::map<std::string, Metadata> images_;
  Timestamp known_until_ = 0;  // By Nova's clock: every cell has told of its changes up to then.
  std::optional<Stopwatch> since_whole_list_;
  bool are_groups_due_ = true;
};

}  // namespace berth::nova
