// An agent announces its host. It may add what the ledger lacks, but never changes what is there.
#include "api/access.h"
#include "api/route.h"
#include "api/v1/workload_json.h"
#include "base/error.h"
#include "service/input/names.h"
#include "service/placing/registration.h"

namespace berth::v1 {
namespace {

constexpr std::size_t kMaxAgentWorkloads = 10'000;

struct Announcement {
  Provider node;  // It and they have no resources if they are only to be looked up.
  std::vector<Workload> workloads;
  std::string why_no_claims;  // Empty if the caller may record workloads.
};

// Only what a host can measure: the telemetry role should not define resource classes.
std::vector<Amount> read_measured_size(const Field& owner) {
  const auto resources = owner.find("resources");
  if (!resources) return {};
  resources->allow({"VCPU", "MEMORY_MB"});
  return read_amounts(*resources);
}

// Empty if the caller has that access.
std::string why_refused(const Call& call, Access access) {
  try {
    authorise(call, access);
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

Announcement read_announcement(const Call& call) {
  check_name(call.arguments[0], "node");
  const Json json = call.json();
  const Field body(json);
  body.allow({"resources", "workloads"});
  Announcement announced{.node = {.name = call.arguments[0]}};
  for (const auto& [resource, amount] : read_measured_size(body)) {
    announced.node.inventories.emplace_back(Inventory{resource}).total = amount;
  }
  if (const auto listed = body.find("workloads")) {
    for (const Field& item : listed->items(kMaxAgentWorkloads)) {
      item.allow({"name", "resources"});
      announced.workloads.push_back({.name = item.at("name").name(), .resources = read_measured_size(item)});
    }
  }
  announced.why_no_claims = why_refused(call, Access::kSchedule);
  // Otherwise any host's token could invent a huge node, and draw every placement to it.
  if (!call.config->telemetry.opens_new_nodes && !why_refused(call, Access::kAdmin).empty())
    announced.node.traits.push_back(kDisabledTrait);
  return announced;
}

// Returns why the ledger still lacks it, or nothing.
std::string adopt_workload(Transaction& transaction, const Announcement& announced, const Workload& workload) {
  if (find_reported_workload(transaction.fleet(), announced.node.name, workload.name) != nullptr) return {};
  if (workload.resources.empty()) return "There is no such workload.";
  if (!announced.why_no_claims.empty()) return announced.why_no_claims;
  try {
    // A claim is checked before anything is recorded, so one that does not fit leaves the others standing.
    register_workload(transaction, workload, announced.node.name);
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

Response announce(Transaction& transaction, Announcement announced) {
  const Fleet& fleet = transaction.fleet();
  if (const Node* known = find_host(fleet, announced.node.name)) announced.node.name = known->root().name;
  const std::string& name = announced.node.name;
  const bool creates = fleet.find_node(name) == nullptr && !announced.node.inventories.empty();
  if (creates) register_node(transaction, announced.node);
  std::map<std::string, std::string> unknown;
  std::map<std::string, std::int64_t> vcpus;
  std::map<std::string, std::int64_t> memory_mb;
  std::vector<std::string> unbounded;
  if (fleet.find_node(name) == nullptr) unknown[name] = "There is no such node.";
  for (const Workload& workload : announced.workloads) {
    if (std::string why = adopt_workload(transaction, announced, workload); !why.empty()) {
      unknown[workload.name] = std::move(why);
    } else {
      const Workload recorded = find_reported_workload(fleet, name, workload.name)->workload();
      vcpus[workload.name] = recorded.vcpus();
      if (recorded.may_exceed_claim()) unbounded.push_back(workload.name);
      if (const std::int64_t size = recorded.amount(kMemoryMb); size > 0) memory_mb[workload.name] = size;
    }
  }
  return json_response(creates ? 201 : 200, [&](JsonWriter& out) {
    out.field("node", name).object("vcpus", [&] {
      for (const auto& [workload, count] : vcpus) out.field(workload, count);
    });
    out.object("memory_mb", [&] {
      for (const auto& [workload, size] : memory_mb) out.field(workload, size);
    });
    if (!unbounded.empty()) out.field("unbounded", unbounded);
    if (creates && announced.node.has_trait(kDisabledTrait)) out.field("closed", true);
    out.object("unknown", [&] {
      for (const auto& [subject, why] : unknown) out.field(subject, why);
    });
  });
}

Outcome put_agent(Call& call) {
  return WriteJob(
      [announced = read_announcement(call)](Transaction& transaction) { return announce(transaction, announced); });
}

const RouteRegistration kAgentRoutes{
    {"PUT", "/v1/agents/{node}", put_agent, kTelemetry, kSlow, "Announce a host, and create its node if there is none",
     "", "Announcement", "AnnouncementReply"},
};

}  // namespace
}  // namespace berth::v1
