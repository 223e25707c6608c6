#include "api/v1/handlers.h"
#include "api/v1/listing.h"
#include "api/v1/workload_json.h"
#include "service/capacity/preemption.h"
#include "service/input/names.h"
#include "service/ledger/migrations.h"
#include "service/placing/registration.h"

namespace berth::v1 {
namespace {

Response workload_response(int status, const Call& call, const Fleet& fleet) {
  return json_response(status, [&](JsonWriter& out) {
    write_workload(out, fleet, require_workload(fleet, call.arguments[0]), call.config->chain().indexes);
  });
}

// The path names the workload; the body may repeat its name, but not change it.
void name_from_path(Workload& workload, const Fleet& fleet, const std::string& name) {
  const Consumer* existing = fleet.find_consumer(name);
  const std::string own = existing != nullptr ? existing->display_name() : name;
  if (!workload.name.empty() && workload.name != own && workload.name != name)
    invalid("name: differs from the name in the path.");
  workload.name = own;
}

}  // namespace

Outcome list_workloads(Call& call) {
  return listed_workloads(call, [&](JsonWriter& out, const Consumer& consumer) {
    write_workload(out, call.fleet(), consumer, call.config->chain().indexes);
  });
}

Outcome get_workload(Call& call) { return workload_response(200, call, call.fleet()); }

Outcome put_workload(Call& call) {
  check_name(call.arguments[0], "name");
  const Json json = call.json();
  Workload workload;
  merge_running_workload(Field(json), workload);
  return WriteJob([&call, workload, node = Field(json).at("node").name()](Transaction& transaction) mutable {
    const bool existed = transaction.fleet().find_consumer(call.arguments[0]) != nullptr;
    name_from_path(workload, transaction.fleet(), call.arguments[0]);
    register_workload(transaction, workload, node);
    return workload_response(existed ? 200 : 201, call, transaction.fleet());
  });
}

Outcome patch_workload(Call& call) {
  return WriteJob([&call, json = call.json()](Transaction& transaction) {
    const Fleet& fleet = transaction.fleet();
    const Field body(json);
    if (const auto name = body.find("name"); name && Uuid::parse(call.arguments[0]))
      rename_workload(transaction, require_workload(fleet, call.arguments[0]), name->name());
    const Consumer& consumer = require_workload(fleet, call.arguments[0]);
    Workload workload = consumer.workload();
    merge_running_workload(body, workload);
    name_from_path(workload, fleet, call.arguments[0]);
    const auto node = body.find("node");
    const std::string target = node ? node->name() : fleet.node(fleet.residences(consumer).front().node).root().name;
    register_workload(transaction, workload, target);
    return workload_response(200, call, fleet);
  });
}

Outcome delete_workload(Call& call) {
  return WriteJob([&call](Transaction& transaction) {
    if (transaction.fleet().find_consumer(call.arguments[0]) == nullptr &&
        cancel_preemption(transaction, call.arguments[0], "it was deleted"))
      return no_content();
    release(transaction, require_workload(transaction.fleet(), call.arguments[0]));
    return no_content();
  });
}

}  // namespace berth::v1
