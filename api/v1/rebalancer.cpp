#include "api/v1/handlers.h"
#include "service/input/field.h"

namespace berth::v1 {
namespace {

Response rebalancer_response(const Call& call, const Fleet& fleet) {
  const RebalancerConfig& config = call.config->rebalancer;
  return json_response(200, [&](JsonWriter& out) {
    out.field("enabled", !is_rebalancer_stopped(fleet))
        .field("mode", config.webhook.url.empty() ? "advise" : "webhook");
    out.field("interval", config.interval_seconds).field("chain", config.chain);
  });
}

}  // namespace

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
  call.service.rebalancer().trigger("trigger");
  return Response{202};
}

}  // namespace berth::v1
