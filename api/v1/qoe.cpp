// What berth predicts and has seen of QoE, and training on it.
#include <mutex>

#include "api/route.h"
#include "base/text.h"
#include "core/metric_names.h"
#include "service/input/names.h"
#include "service/ledger/lookup.h"
#include "service/qoe/breaches.h"
#include "service/qoe/forecaster.h"

namespace berth::v1 {
namespace {

Outcome get_workload_qoe(Call& call) {
  const Fleet& fleet = call.fleet();
  const Consumer& workload = require_workload(fleet, call.arguments[0]);
  const auto predicted = predicted_qoe(fleet, workload, call.config->chain().indexes);
  const Series reports = call.service.telemetry().series({SubjectKind::kQoe, workload.uuid}, -INFINITY, 1);
  const QoeObjective objective(fleet.declared_class(workload.workload_class), workload.constraints().limits);
  return json_response(200, [&](JsonWriter& out) {
    out.field("predicted", predicted ? predicted->before : NAN);
    predicted ? out.field("source", describe(predicted->source)) : out.key("source").null();
    out.field("observed", reports.rows() > 0 ? reports.values.back() : NAN);
    out.field("objective", objective.bound > 0 ? objective.bound : NAN);
    out.field("better", objective.lower_is_better ? "lower" : "higher");
  });
}

Outcome get_class_qoe(Call& call) {
  const ClassPredictions* model = class_predictions(call.fleet(), Symbol(call.arguments[0]));
  if (model == nullptr) fail(Fault::kNotFound, "The class {} has no QoE model in force.", quote(call.arguments[0]));
  return json_response(200, [&](JsonWriter& out) {
    out.field("predicted_nodes", model->predicted_nodes).field("mean", model->mean);
    out.field("validation_error", model->validation_error).field("observed_error", model->observed_error);
    out.field("observations", model->observations).field("drifted", model->drifted);
  });
}

std::string stored_samples(Call& call) {
  check_name(call.arguments[0], "name");
  return training_csv(call.fleet(), call.service.telemetry(), Symbol(call.arguments[0]));
}

Outcome get_training_samples(Call& call) {
  return Response{
      .status = 200, .headers = {{"content-type", "text/csv; charset=utf-8"}}, .body = stored_samples(call)};
}

Outcome post_training(Call& call) {
  // Training takes a core for long, and the other workers must stay free.
  static std::mutex one_at_a_time;
  const std::unique_lock turn(one_at_a_time, std::try_to_lock);
  if (!turn) fail(Fault::kUnavailable, "Another model is being trained; try again shortly.");
  std::vector<std::string> report;
  const Training training{.data = {{"The stored samples of " + quote(call.arguments[0]), stored_samples(call)}},
                          .target = std::string(kQoeMetric),
                          .time = "time",
                          .method = lower(call.parameter("model").value_or("")),
                          .progress = [&](const std::string& line) { report.push_back(line); }};
  const Cow text(write_model_file("qoe", model_kinds().at("qoe").train(training)));
  return WriteJob([text, report, key = qoe_model_key(call.arguments[0])](Transaction& transaction) {
    transaction.record(PutDocument{std::string(kModelDocuments), key, text});
    return json_response(201, [&](JsonWriter& out) { out.field("report", report); });
  });
}

const RouteRegistration kQoeRoutes{
    {"GET", "/v1/workloads/{name}/qoe", get_workload_qoe, kRead, kQuick, "Show a workload's predicted and observed QoE",
     "", "", "WorkloadQoe"},
    {"GET", "/v1/classes/{name}/qoe", get_class_qoe, kRead, kQuick, "Show how a class's model does", "", "",
     "ClassQoe"},
    {"GET", "/v1/classes/{name}/qoe/samples", get_training_samples, kRead, kSlow,
     "Download a class's telemetry with its QoE reports, as CSV"},
    {"POST", "/v1/classes/{name}/qoe/train", post_training, kAdmin, kSlow, "Train on those, and put the model in force",
     "model", "", "TrainingReport", 201},
};

}  // namespace
}  // namespace berth::v1
