#include "api/route.h"
#include "api/v1/listing.h"
#include "api/v1/table_report.h"
#include "api/v1/workload_csv.h"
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

WorkloadUpload read_workload_upload(const Call& call, const Fleet& fleet) {
  const bool replaces = call.flag("replace");
  if (call.has_csv()) {
    return read_workload_table(open_table(call.request.body, TableOf::kWorkloads, call.parameter("sheet").value_or("")),
                               fleet, replaces);
  }
  const Json json = call.json();
  const Field body(json);
  body.allow({"workloads", "next"});
  if (replaces && body.find("next")) body.at("next").reject("shows that this is only one page, not the whole truth.");
  WorkloadUpload upload{.rules = {replaces, replaces}};
  for (const Field& item : body.at("workloads").items(kMaxWorkloadsAtOnce))
    upload.workloads.push_back(read_running_workload(item, fleet, replaces));
  return upload;
}

// Whether one of its workloads has changed since the body was merged into it.
bool is_outdated(const WorkloadUpload& upload, const Fleet& fleet) {
  return std::ranges::any_of(upload.workloads, [&](const RunningWorkload& each) {
    return find_uploaded(fleet, each.workload.name, each.uuid, upload.rules.replaces).get() != each.known.get();
  });
}

Outcome list_workloads(Call& call) {
  return listed_workloads(call, [&](JsonWriter& out, const Consumer& consumer) {
    write_workload(out, call.fleet(), consumer, call.config->chain().indexes);
  });
}

Outcome post_workloads(Call& call) {
  std::optional<WorkloadUpload> unused = read_workload_upload(call, call.fleet());
  // What replaces the whole truth may release every workload.
  const std::size_t size = unused->workloads.size() + (unused->rules.replaces ? call.fleet().consumers().size() : 0);
  return call.write_long(size, [&](Transaction& transaction) {
    WorkloadUpload upload = unused && !is_outdated(*unused, transaction.fleet())
                                ? std::move(*unused)
                                : read_workload_upload(call, transaction.fleet());
    unused.reset();
    const std::size_t count = upload.workloads.size();
    const UploadOutcome outcome = register_workloads(transaction, std::move(upload.workloads), upload.rules);
    std::ranges::copy(outcome.warnings, std::back_inserter(upload.report.warnings));
    return json_response(outcome.created > 0 ? 201 : 200, [&](JsonWriter& out) {
      out.field("created", outcome.created).field("updated", count - outcome.created);
      if (upload.rules.replaces) out.field("released", outcome.released);
      if (upload.skipped > 0) out.field("skipped", upload.skipped);
      write_report(out, upload.report);
    });
  });
}

Outcome get_workload(Call& call) { return workload_response(200, call, call.fleet()); }

Outcome put_workload(Call& call) {
  check_name(call.arguments[0], "name");
  const Json json = call.json();
  Workload workload;
  merge_running_workload(Field(json), workload);
  const auto created = Field(json).find("placed_at");
  return WriteJob([&call, workload, node = Field(json).at("node").name(),
                   created_at = created ? created->time() : 0](Transaction& transaction) mutable {
    const bool existed = transaction.fleet().find_consumer(call.arguments[0]) != nullptr;
    name_from_path(workload, transaction.fleet(), call.arguments[0]);
    backdate_workload(transaction, register_workload(transaction, workload, node), created_at);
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
    const auto created = body.find("placed_at");
    backdate_workload(transaction, register_workload(transaction, workload, target), created ? created->time() : 0);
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

const RouteRegistration kWorkloadRoutes{
    {"GET", "/v1/workloads", list_workloads, kRead, kSlow, "List workloads",
     "limit,marker,node,class,project,group,zone,label,name,sort", "", "WorkloadList"},
    {"POST", "/v1/workloads", post_workloads, kSchedule, kBulk, "Record many workloads that already run, all or none",
     "replace,sheet", "WorkloadUpload or CSV", "WorkloadCounts", 201},
    {"GET", "/v1/workloads/{name}", get_workload, kRead, kQuick, "Show a workload", "", "", "RunningWorkload"},
    {"PUT", "/v1/workloads/{name}", put_workload, kSchedule, kQuick, "Record a workload that already runs", "",
     "RunningWorkload", "RunningWorkload", 201},
    {"PATCH", "/v1/workloads/{name}", patch_workload, kSchedule, kQuick, "Change some of a workload's fields", "",
     "RunningWorkload", "RunningWorkload"},
    {"DELETE", "/v1/workloads/{name}", delete_workload, kSchedule, kQuick, "Release a workload's claim", "", "", "",
     204},
};

}  // namespace
}  // namespace berth::v1
