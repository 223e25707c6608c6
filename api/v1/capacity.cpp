// What fits, what survives a failure, and when room runs out.
#include <cmath>

#include "api/route.h"
#include "api/v1/node_json.h"
#include "api/v1/paging.h"
#include "base/clock.h"
#include "base/dates.h"
#include "service/capacity/failover_report.h"
#include "service/capacity/preemption.h"
#include "service/capacity/room.h"
#include "service/capacity/usage_history.h"
#include "service/input/node_csv.h"
#include "service/input/workload.h"
#include "service/placing/registration.h"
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

void read_paper_nodes(const Field& field, std::vector<Provider>& added) {
  constexpr std::int64_t kMostPaperNodes = 10'000;
  const auto given = field.find("count");
  const std::int64_t count = given ? given->integer(1, kMostPaperNodes) : 1;
  if (std::ssize(added) + count > kMostPaperNodes)
    field.reject(fmt::format("at most {} nodes may be added in all.", kMostPaperNodes));
  Json::Object fields = field.json().members();
  std::erase_if(fields, [](const auto& member) { return member.first == "count"; });
  const Json json(std::move(fields));
  auto [node, aggregates] = read_node(Field(json, std::string(field.place())), "");
  node.aggregates = aggregates.value_or(std::vector<Uuid>());
  sort_parts(node);
  for (std::int64_t made = 0; made < count; ++made) {
    node.uuid = Uuid::ordered();
    node.name = fmt::format("new node {} (on paper)", added.size() + 1);
    added.push_back(node);
  }
}

Scenario read_scenario(const Fleet& fleet, const Field& body) {
  Scenario scenario;
  if (const auto without = body.find("without")) {
    for (const Field& name : without->items(kMaxNodesAtOnce)) {
      const Node* node = fleet.find_node(name.name());
      if (node == nullptr) name.reject(fmt::format("there is no node {}.", quote(name.name())));
      scenario.without.push_back(node->id);
    }
  }
  const auto rehome = body.find("rehome");
  scenario.rehomes = rehome ? rehome->flag() : !scenario.without.empty();
  if (const auto added = body.find("add")) {
    for (const Field& each : added->items(kMaxPerNode)) read_paper_nodes(each, scenario.added);
  }
  if (const auto growth = body.find("growth")) {
    constexpr double kMostCopies = 1e6;
    if (growth->json().number(1) < 1) growth->reject("is a factor of at least 1. To grow by a third, give 1.33.");
    scenario.growth = growth->number(1, 10);
    if ((scenario.growth - 1) * static_cast<double>(fleet.consumers().size()) > kMostCopies)
      growth->reject("may add at most 1,000,000 workloads.");
  }
  return scenario;
}

// A mistyped zone would otherwise read as a full one.
std::string doubt_about_zone(const Fleet& fleet, const RoomRequest& request) {
  const Symbol& zone = request.workload.constraints.zone;
  if (zone.empty()) return "";
  std::set<std::string> zones;
  fleet.for_each_node([&](const Node& node) { zones.emplace(node.root().zone.text()); });
  for (const Provider& node : request.scenario.added) zones.emplace(node.zone.text());
  zones.erase("");
  if (zones.contains(std::string(zone.text()))) return "";
  return fmt::format("No node is in the zone {}{}", quote(zone.text()),
                     suggestion(zone.text(), std::vector(zones.begin(), zones.end())));
}

Outcome post_capacity(Call& call) {
  const Fleet& fleet = call.fleet();
  const Json json = call.json();
  const Field body(json);
  body.allow({"workload", "without", "rehome", "add", "growth", "survive", "chain", "time_limit"});
  RoomRequest request{read_workload(body.at("workload")), read_scenario(fleet, body)};
  if (!request.workload.constraints.reservation.empty())
    body.at("workload").at("reservation").reject("what is left of one is shown by GET /v1/reservations.");
  if (const auto survive = body.find("survive")) request.survive = failure_scope(fleet, survive->name(), "survive");
  if (const auto limit = body.find("time_limit"))
    request.time_limit_seconds = limit->number(kSearchSeconds.min, kSearchSeconds.max);
  const auto chain = body.find("chain");
  const Chain& asked = call.config->chain(chain ? chain->name() : call.parameter("chain").value_or(""));
  const Room room = count_room(fleet, asked, request);
  const bool is_plain = request.scenario.is_today() && !request.survive;
  const std::size_t moves = room.fits == 0 && is_plain ? moves_that_would_help(call, asked, request.workload) : 0;
  return json_response(200, [&](JsonWriter& out) {
    out.field("fits", room.fits).field("limited_by", room.limited_by).field("lower_bound", room.is_lower_bound);
    out.object("limits", [&] {
      for (const auto& [limit, nodes] : room.limits) out.field(limit, nodes);
    });
    if (moves > 0) out.field("moves_for_one", moves);
    if (request.scenario.rehomes || request.scenario.growth > 1) out.field("stranded", room.stranded);
    if (!std::isnan(room.slowdown_after))
      out.object("mean_slowdown",
                 [&] { out.field("before", room.slowdown_before).field("after", room.slowdown_after); });
    if (request.survive) out.field("uncovered", room.uncovered);
    const std::string doubt = doubt_about_zone(fleet, request);
    FieldWriter{&out}.unless_empty("note", doubt.empty() ? room.note : doubt);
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
  out.field("zone", Symbol(forecast.zone)).field("resource", forecast.resource).field("used", forecast.used);
  out.field("held", forecast.held).field("capacity", forecast.capacity).field("days", std::floor(forecast.days));
  if (!forecast.trend) {
    out.field("status", "too little history").field("days_missing", forecast.days_missing()).key("runs_out").null();
    return;
  }
  const auto write_date = [&](std::string_view key, double per_day) {
    const auto date = forecast.date_at(per_day, unix_time());
    date ? out.field(key, *date) : out.key(key).null();
  };
  const std::string_view course = forecast.trend->per_day > 0 ? "growing" : "not growing";
  out.field("status", forecast.days_left(0) == 0 ? "full" : course).field("per_day", forecast.trend->per_day);
  out.field("basis", forecast.is_from_creation_times ? "creation times" : "daily use");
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
