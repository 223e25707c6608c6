#include "api/dashboard/routes.h"
#include "api/external/kubernetes.h"
#include "api/route.h"
#include "api/v1/handlers.h"

namespace berth {

std::span<const Route> own_routes() {
  using namespace v1;
  static const std::vector<Route> routes = [] {
    std::vector<Route> all;
    for (const auto part :
         {ledger_routes, telemetry_routes, demand_routes, model_routes, agent_routes, iada_routes, ts_dtw_routes,
          qoe_routes, capacity_routes, reservation_routes, maintenance_routes, event_routes,
          kubernetes::extender_routes, dashboard::summary_routes, dashboard::file_routes})
      std::ranges::copy(part(), std::back_inserter(all));
    return all;
  }();
  return routes;
}

}  // namespace berth
