#include "service/plans/rebalancer.h"
#include "api/route.h"
#include "base/clock.h"
#include "service/input/field.h"

namespace berth::v1 {
namespace {

Response rebalancer_response(const Call& call, const Fleet& fleet) {
  const RebalancerConfig& config = call.config->rebalancer;
  return json_response(200, [&](JsonWriter& out) {
    out.field("enabled", !is_rebalancer_stopped(fleet))
        .field("mode", call.config->executor.mode == "automatic" ? "automatic"
                       : config.webhook.url.empty()              ? "advise"
                                                                 : "webhook");
    out.field("interval", config.interval_seconds).field("chain", config.chain).field("goal", config.goal);
    out.field("max_moves_per_hour", config.max_moves_per_hour).field("quiet", config.is_quiet(unix_time()));
    const Rebalancer::Run last = call.service.job<Rebalancer>().last_run();
    out.field("runs", last.number);
    if (last.number == 0) return;
    out.object("last_run", [&] {
      out.field("time", last.time).field("reason", last.reason);
      if (last.plan) out.field("plan", *last.plan);
    });
  });
}

Outcome get_rebalancer(Call& call) { return rebalancer_response(call, call.fleet()); }

Outcome put_rebalancer(Call& call) {
  const Json json = call.json();
  const Field body(json);
  body.allow({"enabled"});
  return WriteJob([&call, enabled = body.at("enabled").flag()](Transaction& transaction) {
    set_rebalancer_stopped(transaction, !enabled);
    return rebalancer_response(call, transaction.fleet());
  });
}

Outcome post_trigger(Call& call) {
  if (is_rebalancer_stopped(call.fleet())) fail(Fault::kConflict, "The rebalancer is stopped.");
  call.service.job<Rebalancer>().trigger(std::string(kAskedCause));
  return Response{202};
}

const RouteRegistration kRebalancerRoutes{
    {"GET", "/v1/rebalancer", get_rebalancer, kRead, kQuick, "Show the rebalancer's state", "", "", "Rebalancer"},
    {"PUT", "/v1/rebalancer", put_rebalancer, kAdmin, kQuick, "Stop or start it", "", "Rebalancer", "Rebalancer"},
    {"POST", "/v1/rebalancer/trigger", post_trigger, kSchedule, kQuick, "Ask it for a plan soon", "", "", "", 202},
};

}  // namespace
}  // namespace berth::v1
