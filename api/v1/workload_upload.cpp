// Records a fleet's running workloads from one body.
#include "api/v1/handlers.h"
#include "api/v1/table_report.h"
#include "api/v1/workload_csv.h"

namespace berth::v1 {
namespace {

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

}  // namespace

Outcome post_workloads(Call& call) {
  return WriteJob([&call, upload = read_workload_upload(call, call.fleet())](Transaction& transaction) mutable {
    if (is_outdated(upload, transaction.fleet())) upload = read_workload_upload(call, transaction.fleet());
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

}  // namespace berth::v1
