// Keeps the matrices' cells from solo profiles up to date.
#pragma once

#include "models/ts_dtw/pair_model.h"
#include "service/history/profile_estimates.h"
#include "service/model_shelf.h"
#include "service/writer.h"

namespace berth {

// Safe on any thread but the writer's.
class Estimator {
 public:
  explicit Estimator(Writer& writer) : writer_(&writer) {}

  // Returns once the model, profiles and uploads of the present snapshot are in force. Types that have observations
  // follow at their next round of learning.
  void refresh();
  // Null if none is in force.
  std::shared_ptr<const PairModel> model(const Fleet& fleet);

 private:
  void renew_estimates(const Fleet& fleet);

  Writer* writer_;
  ModelShelf<PairModel> shelf_;
  std::mutex mutex_;
  std::shared_ptr<const PairModel> model_;
  Fleet::Documents profiles_;
  Cow<ProfileEstimates> estimates_;  // From the two above.
};

}  // namespace berth
