// Nova's way to weigh a resource: by the amount that is free before placement, whatever the node's size.
#pragma once

#include "core/plugin.h"

namespace berth {

struct FreeAmountRule {
  Symbol resource;
  std::string_view multiplier_key;  // In aggregate metadata.
  bool overcommits = false;         // Whether the allocation ratio stretches the total.
};

// The cost is minus the free amount, on a scale that ends at nothing free. `rule` must outlive the result.
Weighing weigh_free_amount(const Fleet& fleet, const FreeAmountRule& rule);

}  // namespace berth
