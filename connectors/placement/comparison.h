// What differs between two ledgers, in words.
#pragma once

#include "connectors/placement/contents.h"

namespace berth::transfer {

struct Comparison {
  std::vector<std::string> differences;
  // Apart, because Placement's API cannot set a generation: they always differ after an export.
  std::vector<std::string> generations;
};

// Standard names count only where a provider uses them, since each release knows different ones.
Comparison compare(const Contents& here, const Contents& there);

}  // namespace berth::transfer
