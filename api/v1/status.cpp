// Routes about the service itself.
#include <set>

#include "api/v1/handlers.h"
#include "base/text.h"
#include "service/slowdown/gauges.h"

namespace berth::v1 {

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

}  // namespace berth::v1
