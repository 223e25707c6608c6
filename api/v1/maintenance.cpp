// Rolling maintenance: emptying every node once, in rounds.
#include "service/plans/maintenance.h"

#include "api/route.h"
#include "api/v1/paging.h"
#include "service/input/field.h"
#include "service/input/node_csv.h"
#include "service/plans/approval.h"

namespace berth::v1 {
namespace {

std::vector<std::string> nodes_to_maintain(const Fleet& fleet, const Field& body) {
  const auto zone = body.find("zone");
  const auto listed = body.find("nodes");
  std::set<NodeId> chosen;
  for (const Field& name : listed ? listed->items(kMaxNodesAtOnce) : std::vector<Field>()) {
    const Node* node = fleet.find_node(name.name());
    if (node == nullptr) name.reject(fmt::format("there is no node {}.", quote(name.name())));
    chosen.insert(node->id);
  }
  std::vector<std::string> names;
  fleet.for_each_node([&](const Node& node) {
    const bool is_chosen = listed ? chosen.contains(node.id) : !node.root().has_trait(kSharingTrait);
    if (is_chosen && (!zone || node.root().zone.text() == zone->name())) names.push_back(node.root().name);
  });
  if (names.empty()) invalid("{}: that leaves no node to maintain.", zone ? "zone" : "nodes");
  return names;
}

Response maintenance_response(int status, const Fleet& fleet, Maintenance maintenance) {
  std::int64_t megabytes = 0;
  std::int64_t seconds = 0;
  for (MaintenanceRound& round : maintenance.rounds) {
    if (const auto stored = kPlans.get(fleet, round.plan)) round.moves = stored->plan.moves;
    megabytes += round.copied_mb;
    seconds += round.seconds;
  }
  return json_response(status, [&](JsonWriter& out) {
    json_fields(FieldWriter{&out}, maintenance);
    if (const auto approval = kApprovals.get(fleet, maintenance.id.text())) out.field("approved_by", approval->by);
    out.field("copied_mb", megabytes).field("seconds", seconds);
  });
}

Outcome post_maintenance(Call& call) {
  const Json json = call.optional_json();
  const Field body(json);
  body.allow({"nodes", "zone", "max_at_once", "survive", "chain"});
  const auto named = body.find("chain");
  const Chain& chain = call.config->chain(named ? named->name() : call.parameter("chain").value_or(""));
  check_chain_for_plans(chain);
  Maintenance asked{.id = Uuid::ordered(),
                    .time = unix_time(),
                    .chain = chain.name,
                    .pending = nodes_to_maintain(call.fleet(), body)};
  if (const auto field = body.find("max_at_once")) asked.max_at_once = field->integer();
  if (const auto field = body.find("survive")) asked.survive = field->name();
  const Maintenance foreseen = foresee_rounds(call.fleet(), *call.config, asked);
  if (call.flag("dry_run")) return maintenance_response(200, call.fleet(), foreseen);
  Maintenance begun = begin_maintenance(call.service.writer(), call.origin, *call.config, asked);
  begun.left.insert(foreseen.left.begin(), foreseen.left.end());
  if (foreseen.rounds.size() > 1)
    begun.rounds.insert(begun.rounds.end(), foreseen.rounds.begin() + 1, foreseen.rounds.end());
  return maintenance_response(201, *call.service.writer().snapshot(), std::move(begun));
}

Outcome list_maintenances(Call& call) {
  return paged(call, "maintenance", kMaintenances,
               [](JsonWriter& out, const Maintenance& each) { json_fields(FieldWriter{&out}, each); });
}

Outcome get_maintenance(Call& call) {
  return maintenance_response(200, call.fleet(), require_maintenance(call.fleet(), call.arguments[0]));
}

Outcome post_node_done(Call& call) {
  Writer& writer = call.service.writer();
  Maintenance maintenance = return_node(writer, call.origin, *call.config, call.arguments[0], call.arguments[1]);
  return maintenance_response(200, *writer.snapshot(), std::move(maintenance));
}

Outcome post_maintenance_approval(Call& call) {
  return WriteJob([&call](Transaction& transaction) {
    const Maintenance maintenance = require_maintenance(transaction.fleet(), call.arguments[0]);
    if (maintenance.state != MaintenanceState::kRunning) fail(Fault::kConflict, "The maintenance has ended.");
    if (!kApprovals.has(transaction.fleet(), maintenance.id.text())) {
      kApprovals.put(transaction, maintenance.id.text(),
                     {.by = call.origin.by, .time = transaction.now(), .is_over = true});
      transaction.events().add("plan_approved", [&](JsonWriter& out) {
        out.field("subject", maintenance.id).field("approved_by", call.origin.by);
      });
    }
    return maintenance_response(200, transaction.fleet(), maintenance);
  });
}

Outcome delete_maintenance(Call& call) {
  call_off_maintenance(call.service.writer(), call.origin, call.arguments[0]);
  return no_content();
}

const RouteRegistration kMaintenanceRoutes{
    {"POST", "/v1/maintenance", post_maintenance, kAdmin, kSlow,
     "Plan a rolling maintenance, and begin its first round", "dry_run,chain", "MaintenanceRequest", "Maintenance"},
    {"GET", "/v1/maintenance", list_maintenances, kRead, kSlow, "List maintenances, oldest first", "limit,marker", "",
     "MaintenanceList"},
    {"GET", "/v1/maintenance/{id}", get_maintenance, kRead, kSlow, "Show a maintenance", "", "", "Maintenance"},
    {"DELETE", "/v1/maintenance/{id}", delete_maintenance, kAdmin, kSlow, "Call a maintenance off"},
    {"POST", "/v1/maintenance/{id}/approve", post_maintenance_approval, kAdmin, kSlow,
     "Hand every round to the executor", "", "", "Maintenance"},
    {"POST", "/v1/maintenance/{id}/nodes/{name}/done", post_node_done, kAdmin, kSlow, "Say that a node is back", "", "",
     "Maintenance"},
};

}  // namespace
}  // namespace berth::v1
