// How the mirror, the sync and the executor stand.
#include "api/route.h"
#include "service/cloud/watch.h"
#include "service/executor/records.h"
#include "service/plans/rebalancer.h"

namespace berth::v1 {
namespace {

Response cloud_response(const Config& config, const Fleet& fleet) {
  return json_response(200, [&](JsonWriter& out) {
    out.field("mirrored", config.mirror.is_on()).array("sources", [&] {
      for (const CloudSourceKind& kind : configured_sources(config)) {
        const CloudLink link = link_to(fleet, kind.name);
        out.object([&] {
          out.field("name", kind.name).field("up", link.read_at > 0 && link.problem.empty());
          out.field("lag", link.lag(unix_time())).field("interval", kind.interval(config));
          json_fields(FieldWriter{&out}, link);
        });
      }
    });
    out.object("executor", [&] {
      out.field("mode", config.executor.mode).field("enabled", !is_rebalancer_stopped(fleet));
      FieldWriter{&out}.unless_empty("halted", why_rebalancer_stopped(fleet));
      const ExecutorState state = executor_state(fleet);
      json_fields(FieldWriter{&out}, state);
      out.field("running", kRunningMoves.texts(fleet).size());
    });
  });
}

Outcome get_cloud(Call& call) { return cloud_response(*call.config, call.fleet()); }

Outcome post_sync(Call& call) {
  if (configured_sources(*call.config).empty())
    fail(Fault::kConflict, "The configuration has neither [mirror] nor [nova], so there is nothing to read.");
  if (!call.service.replicas().is_leader())
    fail(Fault::kConflict, "Only the leader reads the cloud, and this replica does not lead.");
  return Deferred{[&call](Respond respond) {
    call.service.job<CloudWatch>().read_soon([&call, respond = std::move(respond)](const std::exception_ptr& error) {
      respond(error, cloud_response(*call.config, *call.service.writer().snapshot()));
    });
  }};
}

const RouteRegistration kCloudRoutes{
    {"GET", "/v1/cloud", get_cloud, kRead, kQuick, "Show how the mirror, the sync and the executor stand", "", "",
     "Cloud"},
    {"POST", "/v1/cloud/sync", post_sync, kAdmin, kQuick, "Read the cloud now, and answer when that is done", "", "",
     "Cloud"},
};

}  // namespace
}  // namespace berth::v1
