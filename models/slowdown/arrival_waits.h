// The wait and the other shortages that one kind of arrival would add to each node, remembered from one decision to the
// next.
//
// Placements level the nodes' costs, so no bound can rule many out. But arrivals come in few kinds, and a claim
// changes one node. Each thread keeps its own memory, so no lock is taken, and no result depends on it.
#pragma once

#include <memory>

#include "models/slowdown/shortages.h"

namespace berth {

class ArrivalWaits {
 public:
  // This thread's, for workloads with the same forecast and size.
  static std::shared_ptr<ArrivalWaits> of(const Newcomer& newcomer);

  explicit ArrivalWaits(const Newcomer& newcomer) : shortages_(newcomer) {}

  // True for the open rows. The page must have demand.
  const Column<float>& on(const NodePage& page, const Mask& open);

 private:
  struct PageWaits {
    Column<std::uint32_t> stamps{};
    Column<float> waits{};
  };

  Shortages shortages_;  // It holds the forecast, which keeps its address, part of the key, unique.
  std::vector<std::unique_ptr<PageWaits>> pages_;
};

// What `joining` adds to the wait of a row's node, in cores.
float added_wait(const NodePage& page, std::size_t row, const Runnable& joining);

}  // namespace berth
