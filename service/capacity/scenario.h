// The fleet as it would be with nodes retired or bought, and with more workloads.
#pragma once

#include "service/scheduler/chain.h"

namespace berth {

struct Scenario {
  std::vector<NodeId> without;
  bool rehomes = false;  // The workloads on those nodes are placed elsewhere.
  std::vector<Provider> added;
  double growth = 1;  // There are this many times as many workloads, all like today's.

  [[nodiscard]] bool is_today() const { return without.empty() && added.empty() && growth == 1; }
};

struct Rehoming {
  std::vector<std::string> stranded;  // Those that found no home.
  std::size_t untried = 0;            // Time ran out before their turn.
};

// Changes a private copy of the fleet.
Rehoming play_out(Fleet& fleet, const Chain& chain, const Scenario& scenario, double seconds);

}  // namespace berth
