// Keeps the matrices' cells from solo profiles up to date.
#pragma once

#include "models/ts_dtw/pair_model.h"
#include "service/ledger/stored_models.h"
#include "service/ledger/writer.h"
#include "service/matrix/profile_estimates.h"

namespace berth {

// Safe on any thread but the writer's.
class ProfileEstimator {
 public:
  explicit ProfileEstimator(Writer& writer) : writer_(&writer) {}

  // Returns once the model, profiles and uploads of the present snapshot are in force. Types that have observations
  // follow at their next round of learning.
  void refresh();
  // Null if none is in force.
  std::shared_ptr<const PairModel> model(const Fleet& fleet);

 private:
  void renew_estimates(const Fleet& fleet);

  Writer* writer_;
  StoredModels<PairModel> models_;
  std::mutex mutex_;
  std::shared_ptr<const PairModel> model_;
  Fleet::Documents profiles_;
  Cow<ProfileEstimates> estimates_;  // From the two above.
};

}  // namespace berth
