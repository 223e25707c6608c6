// What fits, what survives a failure, and when room runs out.
#include <cmath>

#include "api/route.h"
#include "api/v1/paging.h"
#include "base/clock.h"
#include "base/dates.h"
#include "service/capacity/failover_report.h"
#include "service/capacity/preemption.h"
#include "service/capacity/room.h"
#include "service/capacity/usage_history.h"
#include "service/input/node_csv.h"
#include "service/input/workload.h"
#include "service/planner/plan.h"
#include "service/scheduler/scheduler.h"

namespace berth::v1 {
namespace {

constexpr NumberRule kSearchSeconds{5, 0.001, 60};

// How many moves would make room for one; 0 if a short search finds none.
std::size_t moves_that_would_help(Call& call, const Chain& chain, const Workload& workload) {
  if (!is_free_in_pieces(call.fleet(), workload) || chain.min_max) return 0;
  PlanRequest request = call.config->moves.plan_request(unix_time());
  std::tie(request.goal, request.wanted, request.wanted_count, request.time_limit_seconds) =
      std::tuple("defragment", workload, 1, 0.3);
  try {
    const Plan plan = make_plan(call.fleet(), chain, request);
    return plan.score_before == 0 && plan.score_after > 0 ? plan.moves.size() : 0;
  } catch (const Error& error) {
    if (error.fault() != Fault::kInvalid) throw;
    return 0;  // No node could hold it.
  }
}

Outcome post_capacity(Call& call) {
  const Fleet& fleet = call.fleet();
  const Json json = call.json();
  const Field body(json);
  body.allow({"workload", "without", "rehome", "survive", "chain", "time_limit"});
  RoomRequest request{read_workload(body.at("workload"))};
  if (!request.workload.constraints.reservation.empty())
    body.at("workload").at("reservation").reject("what is left of one is shown by GET /v1/reservations.");
  if (const auto without = body.find("without")) {
    for (const Field& name : without->items(kMaxNodesAtOnce)) {
      const Node* node = fleet.find_node(name.name());
      if (node == nullptr) name.reject(fmt::format("there is no node {}.", quote(name.name())));
      request.without.push_back(node->id);
    }
  }
  const auto rehome = body.find("rehome");
  request.rehomes = rehome ? rehome->flag() : !request.without.empty();
  if (const auto survive = body.find("survive")) request.survive = failure_scope(fleet, survive->name(), "survive");
  if (const auto limit = body.find("time_limit"))
    request.time_limit_seconds = limit->number(kSearchSeconds.min, kSearchSeconds.max);
  const auto chain = body.find("chain");
  const Chain& asked = call.config->chain(chain ? chain->name() : call.parameter("chain").value_or(""));
  const Room room = count_room(fleet, asked, request);
  const bool is_plain = request.without.empty() && !request.survive;
  const std::size_t moves = room.fits == 0 && is_plain ? moves_that_would_help(call, asked, request.workload) : 0;
  return json_response(200, [&](JsonWriter& out) {
    out.field("fits", room.fits).field("limited_by", room.limited_by).field("lower_bound", room.is_lower_bound);
    out.object("limits", [&] {
      for (const auto& [limit, nodes] : room.limits) out.field(limit, nodes);
    });
    if (moves > 0) out.field("moves_for_one", moves);
    if (request.rehomes) out.field("stranded", room.stranded);
    if (request.survive) out.field("uncovered", room.uncovered);
    if (!room.note.empty()) out.field("note", room.note);
  });
}

Outcome get_failover(Call& call) {
  const std::string_view scope = call.parameter("scope").value_or("node");
  const FailoverReport report =
      report_failover(call.fleet(), call.config->chain(call.parameter("chain").value_or("")),
                      failure_scope(call.fleet(), scope, "scope"), call.number("time_limit", kSearchSeconds));
  return json_response(200, [&](JsonWriter& out) {
    out.field("holds", report.uncovered.empty()).field("scope", scope).field("domains", report.domains);
    out.field("unchecked", report.unchecked).array("uncovered", [&] {
      for (const auto& each : report.uncovered)
        out.object([&] {
          out.field("domain", each.domain).field("stranded", each.stranded).field("certain", each.is_certain);
        });
    });
  });
}

void write_forecast(JsonWriter& out, const ZoneForecast& forecast) {
  constexpr double kFarthestDays = 3650;
  out.field("zone", Symbol(forecast.zone)).field("resource", forecast.resource).field("used", forecast.used);
  out.field("held", forecast.held).field("capacity", forecast.capacity).field("days", std::floor(forecast.days));
  if (!forecast.trend) {
    out.field("status", "too little history").key("runs_out").null();
    return;
  }
  const auto write_date = [&](std::string_view key, double per_day) {
    const double days = forecast.days_left(per_day);
    days < kFarthestDays ? out.field(key, iso_date(unix_time() + static_cast<Timestamp>(days * 86'400)))
                         : out.key(key).null();
  };
  const std::string_view course = forecast.trend->per_day > 0 ? "growing" : "not growing";
  out.field("status", forecast.days_left(0) == 0 ? "full" : course).field("per_day", forecast.trend->per_day);
  write_date("runs_out", forecast.trend->per_day);
  write_date("earliest", forecast.trend->high);
  write_date("latest", forecast.trend->low);
}

Outcome get_forecast(Call& call) {
  return json_response(200, [&](JsonWriter& out) {
    out.array("forecasts", [&] {
      for (const ZoneForecast& each : forecast_usage(call.fleet(), unix_time()))
        out.object([&] { write_forecast(out, each); });
    });
  });
}

Outcome list_preemptions(Call& call) {
  return paged(call, "preemptions", kPreemptions, [](JsonWriter& out, const Preemption& waiting) {
    out.field("workload", waiting.body).field("uuid", waiting.uuid).field("node", waiting.node);
    write_json(out.field("expires_at", waiting.expires_at).key("victims"), waiting.victims);
  });
}

const RouteRegistration kCapacityRoutes{
    {"POST", "/v1/capacity", post_capacity, kRead, kSlow, "Count how many more of a workload fit", "chain",
     "RoomRequest", "Room"},
    {"GET", "/v1/capacity/failover", get_failover, kRead, kSlow, "Show which failures the fleet could not absorb",
     "scope,chain,time_limit", "", "Failover"},
    {"GET", "/v1/capacity/forecast", get_forecast, kRead, kSlow, "Show when each zone's resources run out", "", "",
     "Forecasts"},
    {"GET", "/v1/preemptions", list_preemptions, kRead, kSlow, "List the workloads that wait for their victims",
     "limit,marker", "", "PreemptionList"},
};

}  // namespace
}  // namespace berth::v1
