// What a run of changes comes to, with each provider and consumer named once. It serves any store.
#pragma once

#include <map>
#include <vector>

#include "core/change.h"

namespace berth::db {

struct NetChanges {
  std::map<Uuid, Cow<Provider>> providers;  // Null if it was dropped.
  std::map<Uuid, TouchProvider> touches;    // These come after `providers`.
  std::map<Uuid, Cow<Consumer>> consumers;  // Null if it was dropped.
  std::vector<Change> others;               // In order. They depend on none of the above.

  void add(Change change);
};

}  // namespace berth::db
