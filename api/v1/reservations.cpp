#include "service/capacity/reservations.h"

#include "api/route.h"
#include "api/v1/paging.h"
#include "base/clock.h"
#include "service/input/names.h"
#include "service/input/workload.h"
#include "service/ledger/cloud_records.h"

namespace berth::v1 {
namespace {

Reservation read_reservation(const Call& call, const Field& body) {
  check_name(call.arguments[0], "name");
  body.allow({"workload", "count", "start", "end", "project", "name", "state", "honoured", "drawn", "held", "nodes"});
  Reservation reservation{.name = call.arguments[0],
                          .body = body.at("workload").json(),
                          .workload = read_workload(body.at("workload")),
                          .count = 1};
  for (const char* key : {"name", "reservation"}) {
    if (const auto field = body.at("workload").find(key)) field->reject("has no meaning in a reservation.");
  }
  if (const auto project = body.find("project")) {
    reservation.workload.project = project->symbol();
    std::get<Json::Object>(reservation.body.value()).emplace_back("project", project->json());
  }
  if (const auto count = body.find("count")) reservation.count = count->integer(1, kMostReservedPlaces);
  const auto start = body.find("start");
  reservation.start = start ? start->time() : unix_time();
  if (const auto end = body.find("end")) {
    reservation.end = end->time();
    if (reservation.end <= std::max(reservation.start, unix_time()))
      end->reject("must lie after start, and in the future.");
  }
  return reservation;
}

// As it will be once its lost places have been sought again, which happens within moments.
void write_reservation(JsonWriter& out, Fleet fleet, const Config& config, const Reservation& reservation) {
  std::vector<Change> discarded;
  Transaction rehearsal(fleet, discarded, unix_time());
  if (const Writer::Job mend = plan_mending(fleet, config, reservation)) mend(rehearsal);
  const auto places = sound_places(fleet, reservation, chain_of(config, reservation).node_filters);
  const bool is_honoured = std::ssize(places) >= reservation.places_due(rehearsal.now());
  std::string_view state = rehearsal.now() < reservation.start ? "waiting" : "active";
  if (!is_honoured) state = "short";
  if (rehearsal.now() >= reservation.end) state = "ended";
  out.field("name", reservation.name)
      .field("workload", reservation.body)
      .field("project", reservation.workload.project)
      .field("count", reservation.count)
      .field("start", reservation.start);
  reservation.end != INT64_MAX ? out.field("end", reservation.end) : out.key("end").null();
  out.field("state", state)
      .field("honoured", is_honoured)
      .field("drawn", reservation.drawn)
      .field("held", places.size());
  std::map<std::string, std::int64_t> by_node;
  for (const auto& [key, node] : places) ++by_node[fleet.node(node).root().name];
  out.object("nodes", [&] {
    for (const auto& [node, count] : by_node) out.field(node, count);
  });
}

Outcome put_reservation(Call& call) {
  if (call.config->mirror.is_on()) refuse_as_mirrored();
  const Json json = call.json();
  Reservation reservation = read_reservation(call, Field(json));
  reservation.chain = call.config->chain(call.parameter("chain").value_or("")).name;
  const bool is_new = reserve(call.service.writer(), call.origin, call.config->chain(reservation.chain), reservation);
  return json_response(is_new ? 201 : 200, [&](JsonWriter& out) {
    const Snapshot fleet = call.service.writer().snapshot();
    const auto stored = kReservations.get(*fleet, reservation.name);
    write_reservation(out, *fleet, *call.config, stored ? *stored : reservation);
  });
}

Outcome get_reservation(Call& call) {
  return json_response(200, [&](JsonWriter& out) {
    write_reservation(out, call.fleet(), *call.config, require_reservation(call.fleet(), call.arguments[0]));
  });
}

Outcome list_reservations(Call& call) {
  return paged(call, "reservations", kReservations, [&](JsonWriter& out, const Reservation& each) {
    write_reservation(out, call.fleet(), *call.config, each);
  });
}

Outcome delete_reservation(Call& call) {
  const std::int64_t places = require_reservation(call.fleet(), call.arguments[0]).count;
  return call.write_long(places, [&call](Transaction& transaction) {
    cancel_reservation(transaction, call.arguments[0]);
    return no_content();
  });
}

const RouteRegistration kReservationRoutes{
    {"GET", "/v1/reservations", list_reservations, kRead, kSlow, "List reservations", "limit,marker", "",
     "ReservationList"},
    {"GET", "/v1/reservations/{name}", get_reservation, kRead, kSlow, "Show a reservation", "", "", "Reservation"},
    {"PUT", "/v1/reservations/{name}", put_reservation, kAdmin, kSlow, "Hold room for workloads to come", "chain",
     "Reservation", "Reservation", 201},
    {"DELETE", "/v1/reservations/{name}", delete_reservation, kAdmin, kSlow, "Give a reservation's room back", "", "",
     "", 204},
};

}  // namespace
}  // namespace berth::v1
