// Records a fleet's running workloads from one body.
#include "api/v1/handlers.h"
#include "api/v1/workload_csv.h"

namespace berth::v1 {
namespace {

std::vector<RunningWorkload> read_workload_upload(const Call& call) {
  if (call.has_csv()) return read_workload_csv(call.request.body);
  const Json json = call.json();
  const Field body(json);
  body.allow({"workloads", "next"});
  std::vector<RunningWorkload> uploads;
  for (const Field& item : body.at("workloads").items(kMaxWorkloadsAtOnce))
    uploads.push_back(read_running_workload(item));
  return uploads;
}

}  // namespace

Outcome post_workloads(Call& call) {
  return WriteJob([uploads = read_workload_upload(call)](Transaction& transaction) mutable {
    const std::size_t count = uploads.size();
    const std::size_t created = register_workloads(transaction, std::move(uploads));
    return json_response(created > 0 ? 201 : 200,
                         [&](JsonWriter& out) { out.field("created", created).field("updated", count - created); });
  });
}

}  // namespace berth::v1
