// The only code that calls XGBoost.
#include <xgboost/c_api.h>

#include <cmath>
#include <memory>
#include <numeric>

#include "base/cancellation.h"
#include "base/error.h"
#include "models/ml/boosted_trees.h"

namespace berth {
namespace {

using XgboostHandle = std::unique_ptr<void, int (*)(void*)>;

void check_xgboost(int status) {
  if (status == 0) return;
  const std::string_view message = XGBGetLastError();
  invalid("XGBoost: {}", message.substr(0, message.find('\n')));  // A stack trace follows.
}

void configure(BoosterHandle booster, const BoostingOptions& options, float base) {
  const auto set = [booster](const char* name, const auto& value) {
    check_xgboost(XGBoosterSetParam(booster, name, fmt::format("{}", value).c_str()));
  };
  set("nthread", 1);
  set("verbosity", 0);
  set("objective", "reg:squarederror");
  set("tree_method", "hist");
  set("max_bin", 64);
  set("base_score", base);
  set("max_depth", options.depth);
  set("eta", options.learning_rate);
  set("min_child_weight", options.least_leaf_rows);
  set("subsample", options.row_share);
  set("colsample_bytree", options.column_share);
  set("seed", options.seed);
}

}  // namespace

BoostedTrees BoostedTrees::train(std::span<const float> rows, std::span<const float> targets,
                                 const BoostingOptions& options) {
  if (targets.empty() || rows.empty() || rows.size() % targets.size() != 0) {
    invalid("boosted trees need at least one row, and a target for each");
  }
  const std::size_t width = rows.size() / targets.size();
  BoostedTrees grown;
  grown.base_ =
      static_cast<float>(std::accumulate(targets.begin(), targets.end(), 0.0) / static_cast<double>(targets.size()));

  void* handle = nullptr;
  check_xgboost(XGDMatrixCreateFromMat_omp(rows.data(), targets.size(), width, NAN, &handle, 1));
  const XgboostHandle matrix(handle, XGDMatrixFree);
  check_xgboost(XGDMatrixSetFloatInfo(matrix.get(), "label", targets.data(), targets.size()));
  const DMatrixHandle cached = matrix.get();
  check_xgboost(XGBoosterCreate(&cached, 1, &handle));
  const XgboostHandle booster(handle, XGBoosterFree);
  configure(booster.get(), options, grown.base_);
  for (int round = 0; round < options.rounds; ++round) {
    throw_if_cancelled();
    check_xgboost(XGBoosterUpdateOneIter(booster.get(), round, matrix.get()));
  }

  bst_ulong size = 0;
  const char* text = nullptr;
  check_xgboost(XGBoosterSaveModelToBuffer(booster.get(), R"({"format": "json"})", &size, &text));
  const Json saved = Json::parse({text, size});
  for (const Json& tree : saved["learner"]["gradient_booster"]["model"]["trees"].items()) {
    grown.trees_.push_back(read_tree(tree, width));
  }
  return grown;
}

}  // namespace berth
