// `berth train qoe` and `berth predict`.
#include <set>

#include "base/error.h"
#include "models/qoe/contest.h"
#include "models/qoe/model.h"
#include "models/qoe/table.h"

namespace berth::qoe {
namespace {

std::string train_qoe(const Training& training) {
  const Dataset data = load_dataset(training);
  const Verdict verdict = hold_contest(data, training);
  training.progress(fmt::format("keeping {}, refitted on all rows", describe(verdict)));
  std::set<std::size_t> used;
  for (const Recipe& recipe : verdict.recipes)
    used.insert(recipe.features.columns.begin(), recipe.features.columns.end());
  std::vector<std::string> features;
  std::vector<float> usual;
  for (const std::size_t column : used) {
    features.push_back(data.series.metrics[column]);
    usual.push_back(data.usual[column]);
  }
  const std::vector<float> targets = targets_of(data.samples);
  return json_object([&](JsonWriter& out) {
    out.field("features", features).field("usual", usual).field("time", data.time);
    out.field("validation_error", verdict.error);
    out.field("range", std::array{quantile(targets, 0.01), quantile(targets, 0.99)});
    out.field("weights", verdict.weights).array("members", [&] {
      for (const Recipe& recipe : verdict.recipes)
        fit_member(data, data.samples, recipe).write(out, data.series.metrics);
    });
  });
}

void check_qoe(const Json& model) { const QoeModel checked(model); }

// Rows stay in the file's order, so that none is predicted from a row below it.
std::vector<std::string> predict_qoe(const Json& json, const DataFile& file) {
  const QoeModel model(json);
  const Series series = read_features(file, model.features(), json["time"].text());
  std::vector<std::string> predictions;
  for (std::size_t end = 1; end <= series.rows(); ++end) {
    predictions.push_back(fmt::format("{:.6g}", model.predict(series.rows_before(end, model.window()))));
  }
  return predictions;
}

const ModelKindRegistration kQoeRegistration{"qoe", {train_qoe, check_qoe, predict_qoe}};

}  // namespace
}  // namespace berth::qoe
