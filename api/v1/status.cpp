// Routes about the service itself.
#include <set>

#include "api/route.h"
#include "base/text.h"
#include "service/slowdown/gauges.h"

namespace berth::v1 {
namespace {

Outcome health(Call& call) {
  if (!call.service.writer().takes_writes()) fail(Fault::kUnavailable, "The database is not taking writes.");
  return json_response(200, [](JsonWriter& out) { out.field("status", "ok").field("version", kVersion); });
}

Outcome metrics(Call& call) {
  std::vector<Metrics::Family> details;
  const auto levels = split_list(call.parameter("by").value_or(""));
  for (const std::string& by : std::set(levels.begin(), levels.end()))
    add_load_gauges(details, call.fleet(), call.config->chain().indexes, by);
  return Response{200,
                  {{"content-type", "text/plain; version=0.0.4; charset=utf-8"}},
                  call.service.render_metrics(std::move(details))};
}

Outcome get_caller(Call& call) {
  return json_response(200, [&](JsonWriter& out) { out.field("roles", call.identity.roles); });
}

Outcome list_chains(Call& call) {
  return json_response(200, [&](JsonWriter& out) {
    out.array("chains", [&] {
      for (const auto& entry : call.config->chains) {
        const Chain& chain = *entry.second;
        out.object([&] {
          out.field("name", chain.name).field("scaling", chain.min_max ? "min_max" : "absolute");
          out.field("filters", chain.filters | std::views::transform(&Chain::FilterStep::name));
          out.object("weighers", [&] {
            for (const auto& step : chain.weighers) out.field(step.name, step.multiplier);
          });
        });
      }
    });
  });
}

Outcome get_shadow(Call& call) {
  return json_response(200, [&](JsonWriter& out) {
    out.field("enabled", !call.config->shadow.url.empty());
    call.service.shadow_log().write_report(out);
  });
}

const RouteRegistration kStatusRoutes{
    {"GET", "/v1/shadow", get_shadow, kAdmin, kQuick, "Show where berth differs from the old Placement", "", "",
     "Shadow"},
    {"GET", "/v1/caller", get_caller, kRead, kQuick, "Show the token's roles", "", "", "Caller"},
    {"GET", "/v1/chains", list_chains, kRead, kQuick, "List the chains in force", "", "", "ChainList"},
    {"GET", "/metrics", metrics, kRead, kSlow, "Metrics, in Prometheus's text format", "by"},
    {"GET", "/healthz", health, kPublic, kQuick, "200 while the ledger takes writes, else 503"},
};

}  // namespace
}  // namespace berth::v1
