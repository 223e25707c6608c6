// Samples in, and series out.
#include "api/route.h"
#include "api/v1/sample_reader.h"
#include "api/v1/table_report.h"
#include "service/demand/intake.h"
#include "service/demand/tracker.h"
#include "service/ledger/lookup.h"
#include "service/slowdown/feedback.h"

namespace berth::v1 {
namespace {

Outcome post_telemetry(Call& call) {
  const bool waits = call.flag("wait");
  const SampleBatch batch = read_samples(call);
  TelemetryIntake& intake = call.service.job<TelemetryIntake>();
  Feedback& feedback = call.service.job<Feedback>();
  const auto reports = feedback.reports_in(call.fleet(), batch.samples);
  const std::size_t dropped = std::min(intake.take(call.fleet(), batch.samples), batch.accepted);
  if (!reports.empty()) feedback.take(call.fleet(), reports);
  Response response = json_response(waits ? 200 : 202, [&](JsonWriter& out) {
    out.field("accepted", batch.accepted - dropped).field("skipped", batch.skipped + dropped);
    write_report(out.field("too_old", batch.too_old).field("unknown", batch.unknown), batch.report);
    if (!batch.warning.empty()) out.field("warning", batch.warning);
  });
  const bool settles = waits || call.service.job<DemandTracker>().is_behind();
  return respond_after(
      [&intake, &feedback, settles](const Writer::Done& done) {
        intake.when_in_force([&feedback, settles, done](const std::exception_ptr& error) {
          error || !settles ? done(error) : feedback.when_settled(done);
        });
      },
      std::move(response));
}

Response series_response(Call& call, const Subject& subject) {
  const Series series = call.service.telemetry().series(subject);
  return json_response(200, [&](JsonWriter& out) {
    out.field("times", series.times).object("metrics", [&] {
      for (std::size_t column = 0; column < series.metrics.size(); ++column) {
        out.array(series.metrics[column], [&] {
          for (std::size_t row = 0; row < series.rows(); ++row) out.value(series.at(row, column));
        });
      }
    });
  });
}

Outcome get_node_series(Call& call) {
  return series_response(call, {SubjectKind::kNode, require_node(call.fleet(), call.arguments[0]).root().uuid});
}

Outcome get_workload_series(Call& call) {
  return series_response(call, {SubjectKind::kWorkload, require_workload(call.fleet(), call.arguments[0]).uuid});
}

const RouteRegistration kTelemetryRoutes{
    {"POST", "/v1/telemetry", post_telemetry, kTelemetry, kBulk, "Take in samples of nodes and workloads",
     "wait,timezone", "Samples or CSV", "SampleCounts", 202},
    {"GET", "/v1/nodes/{name}/telemetry", get_node_series, kRead, kSlow, "Show a node's samples", "", "", "Series"},
    {"GET", "/v1/workloads/{name}/telemetry", get_workload_series, kRead, kSlow, "Show a workload's samples", "", "",
     "Series"},
};

}  // namespace
}  // namespace berth::v1
