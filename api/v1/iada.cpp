// What a workload's samples say about it.
#include "api/route.h"
#include "service/iada/profiler.h"
#include "service/ledger/lookup.h"

namespace berth::v1 {
namespace {

Outcome get_profile(Call& call) {
  const Consumer& consumer = require_workload(call.fleet(), call.arguments[0]);
  const WorkloadProfile profile = call.service.job<IadaProfiler>().profile(call.fleet(), consumer);
  return json_response(200, [&](JsonWriter& out) {
    iada::write_measured(out.key("levels"), profile.levels);
    out.array("change_points", [&] {
      for (std::size_t at = 1; at < profile.intervals.size(); ++at)
        out.value(profile.times[profile.intervals[at].from]);
    });
    out.array("intervals", [&] {
      for (const auto& interval : profile.intervals) {
        out.object([&] {
          out.field("from", profile.times[interval.from]).field("to", profile.times[interval.to - 1]);
          iada::write_measured(out.key("levels"), interval.levels);
        });
      }
    });
    out.array("measured", [&] {
      for (std::size_t resource = 0; resource < iada::kResources; ++resource) {
        if (profile.measured[resource]) out.value(kPressureNames[resource]);
      }
    });
    out.field("samples", profile.times.size()).field("classifier", profile.has_model ? "model" : "thresholds");
  });
}

const RouteRegistration kIadaRoutes{
    {"GET", "/v1/workloads/{name}/profile", get_profile, kRead, kSlow,
     "Show a workload's measured levels and change points", "", "", "Profile"},
};

}  // namespace
}  // namespace berth::v1
