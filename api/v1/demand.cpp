// What workloads and nodes have wanted over the last weeks.
#include "api/route.h"
#include "service/demand/summary.h"
#include "service/demand/tracker.h"
#include "service/ledger/lookup.h"

namespace berth::v1 {
namespace {

Response demand_response(const demand::Summary& summary) {
  return json_response(200, [&](JsonWriter& out) {
    const auto write_shape = [&](const demand::UseSummary& use) {
      out.field("by_hour", use.by_hour).field("by_weekday", use.by_weekday);
    };
    out.object("cores", [&] { out.field("mean", summary.cores.mean).field("peak", summary.cores.peak); });
    out.field("days", static_cast<float>(summary.days)).field("source", summary.source);
    summary.last_sample > 0 ? out.field("last_sample", summary.last_sample) : out.key("last_sample").null();
    write_shape(summary.cores);
    for (const Supply supply : kSupplies) {
      const demand::UseSummary& use = summary.supplies[supply];
      out.object(supply == kMemorySupply ? "memory_mb" : kSupplyNames[supply], [&] {
        out.field("mean", use.mean).field("peak", use.peak);
        write_shape(use);
      });
    }
  });
}

std::int64_t hours_ahead(const Call& call) {
  return static_cast<std::int64_t>(std::floor(call.number("utc_offset", {0, -14, 14})));
}

Outcome get_node_demand(Call& call) {
  const Node& node = require_node(call.fleet(), call.arguments[0]);
  return demand_response(demand::summarise(call.service.job<DemandTracker>(), call.fleet(), node, hours_ahead(call)));
}

Outcome get_workload_demand(Call& call) {
  const Consumer& workload = require_workload(call.fleet(), call.arguments[0]);
  return demand_response(
      demand::summarise(call.service.job<DemandTracker>(), call.fleet(), workload, hours_ahead(call)));
}

const RouteRegistration kDemandRoutes{
    {"GET", "/v1/nodes/{name}/demand", get_node_demand, kRead, kSlow, "Show a node's demand over the last weeks",
     "utc_offset", "", "Demand"},
    {"GET", "/v1/workloads/{name}/demand", get_workload_demand, kRead, kSlow,
     "Show a workload's demand over the last weeks", "utc_offset", "", "Demand"},
};

}  // namespace
}  // namespace berth::v1
