// Advice for a scheduler that makes its own claims.
#pragma once

#include <span>

#include "service/scheduler/decision.h"

namespace berth {

// Every node is spelt as it was offered: by name or by UUID.
struct OfferRanking {
  Decision decision;
  std::vector<std::pair<std::string, std::string>> rejected;  // With the filter and the reason.
  std::vector<std::string> unknown;
};

// A workload that already runs is ranked as if it did not, so it is not its own neighbour.
OfferRanking rank_offer(Fleet fleet, const Chain& chain, Workload workload, std::span<const std::string> offered);

}  // namespace berth
