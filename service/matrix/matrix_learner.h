// One node type's learning, from an upload or from nothing, until its matrix is replaced.
#pragma once

#include <set>

#include "models/matrix/learner.h"
#include "service/ledger/writer.h"
#include "service/matrix/profile_estimates.h"

namespace berth {

// For one thread.
class MatrixLearner {
 public:
  // Takes the type's matrix in `fleet` for the upload, and reads its observations back.
  MatrixLearner(const Fleet& fleet, Symbol node_type);

  // False once the matrix has been replaced or removed, or the ledger has been read back after a failure.
  [[nodiscard]] bool is_current(const Fleet& fleet) const;
  [[nodiscard]] const std::string& epoch() const { return epoch_; }
  bool observe(const Observation& observation);

  // Stores what is new and puts the estimate in force, unless nothing has changed. False if the learner turns out not
  // to be current. If it throws, it may be called again.
  bool publish(Writer& writer);

 private:
  using CellSet = std::set<std::pair<std::size_t, std::size_t>>;

  void absorb_log(const Fleet& fleet);
  [[nodiscard]] CellSet overruled_in(const SlowdownMatrix& matrix) const;
  [[nodiscard]] std::string describe_cells(const CellSet& cells) const;
  void log_changes(const CellSet& overruled) const;

  Symbol node_type_;
  std::string epoch_;
  // Holding these keeps their addresses unique, so comparing addresses tells whether the fleet's have changed.
  Cow<SlowdownMatrix> uploaded_;
  Cow<ProfileEstimates> estimates_;
  Cow<SlowdownMatrix> start_;  // The upload, with the cells that `estimates_` add.
  Cow<SlowdownMatrix> in_force_;
  Cow<SlowdownMatrix> borrowed_;
  Learner learner_;
  std::vector<Observation> unsaved_;
  Fleet::Documents absorbed_;  // The batches of the log that the learner has seen.
  std::size_t logged_ = 0;
  bool stale_ = false;
  CellSet overruled_;
};

// For readers of a ledger that no service runs on: puts in force what its observations teach.
void apply_learning(Fleet& fleet);

}  // namespace berth
