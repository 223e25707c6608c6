// The wait that one kind of arrival would add to each node, remembered from one decision to the next.
//
// Placements level the nodes' costs, so no bound can rule many out. But arrivals come in few kinds, and a claim
// changes one node. Each thread keeps its own memory, so no lock is taken, and no result depends on it.
#pragma once

#include <memory>

#include "core/node_page.h"

namespace berth {

class ArrivalWaits {
 public:
  // This thread's, for workloads with that forecast and so many CPUs.
  static std::shared_ptr<ArrivalWaits> of(const Cow<DemandForecast>& forecast, float cpus);

  ArrivalWaits(Cow<DemandForecast> forecast, float cpus);

  // True for the open rows. The page must have demand.
  const Column<float>& on(const NodePage& page, const Mask& open);

 private:
  struct PageWaits {
    Column<std::uint32_t> stamps{};
    Column<float> waits{};
  };

  Cow<DemandForecast> forecast_;  // Holding it keeps its address, which is the key, unique.
  Runnable joining_{};
  std::vector<std::unique_ptr<PageWaits>> pages_;
};

// What `joining` adds to the wait of a row's node, in cores.
float added_wait(const NodePage& page, std::size_t row, const Runnable& joining);

}  // namespace berth
