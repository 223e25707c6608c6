#include "service/matrix/matrix_learner.h"

#include "base/json_writer.h"
#include "base/log.h"
#include "base/text.h"
#include "service/ledger/table.h"
#include "service/matrix/records.h"

namespace berth {
namespace {

// The log is rewritten once most of it is forgotten, so each observation is written a few times at most.
constexpr std::size_t kLogSlack = 1000;
constexpr std::size_t kMostLogBatches = 4096;

Cow<SlowdownMatrix> own_matrix(const Fleet& fleet, const Symbol& node_type) {
  const auto* found = fleet.matrices().find(node_type);
  return found != nullptr ? *found : Cow<SlowdownMatrix>();
}

}  // namespace

MatrixLearner::MatrixLearner(const Fleet& fleet, Symbol node_type)
    : node_type_(std::move(node_type)),
      epoch_(learning_epoch(fleet, node_type_)),
      uploaded_(matrix_without_profiles(fleet, node_type_)),
      start_(uploaded_),
      in_force_(uploaded_) {
  absorb_log(fleet);
}

// Other replicas append to the log too, and may rewrite it.
void MatrixLearner::absorb_log(const Fleet& fleet) {
  const Fleet::Documents& log = observation_log(fleet, node_type_);
  bool was_rewritten = false;
  absorbed_.for_each([&](const std::string& key, const Cow<std::string>& batch) {
    was_rewritten = was_rewritten || log.find(key) == nullptr || log.find(key)->get() != batch.get();
  });
  if (!was_rewritten && log.size() == absorbed_.size()) return;
  if (was_rewritten) {
    learner_ = {};
    absorbed_ = {};
    logged_ = 0;
  }
  log.for_each([&](const std::string& key, const Cow<std::string>& batch) {
    if (absorbed_.find(key) == nullptr) logged_ += replay_batch(*batch, learner_);
  });
  for (std::size_t at = 0; was_rewritten && at < unsaved_.size(); ++at) learner_.observe(unsaved_[at]);
  absorbed_ = log;
  stale_ = true;
}

bool MatrixLearner::is_current(const Fleet& fleet) const {
  return matrix_without_profiles(fleet, node_type_).get() == in_force_.get() &&
         learning_epoch(fleet, node_type_) == epoch_;
}

bool MatrixLearner::observe(const Observation& observation) {
  if (!learner_.observe(observation)) return false;
  unsaved_.push_back(observation);
  stale_ = true;
  return true;
}

bool MatrixLearner::publish(Writer& writer) {
  const Snapshot fleet = writer.snapshot();
  absorb_log(*fleet);
  const bool borrows = !uploaded_ && node_type_ != kDefaultNodeType;
  const auto borrowed = borrows ? own_matrix(*fleet, kDefaultNodeType) : Cow<SlowdownMatrix>();
  if (auto estimates = profile_estimates(*fleet); estimates.get() != estimates_.get()) {
    start_ = with_profiles(node_type_, uploaded_, estimates);
    estimates_ = std::move(estimates);
    stale_ = true;
  }
  if ((!stale_ && borrowed.get() == borrowed_.get()) || learner_.size() == 0) return true;

  const Cow matrix(learner_.estimate(node_type_, {borrows ? borrowed.get() : start_.get(), borrows}));
  CellSet overruled = overruled_in(*matrix);
  const Cow shown(describe_cells(overruled));
  const bool is_overgrown =
      logged_ + unsaved_.size() > (2 * learner_.size()) + kLogSlack || absorbed_.size() >= kMostLogBatches;
  const Cow news(encode_observations(unsaved_));
  const Cow all(is_overgrown ? encode_observations(learner_.remembered()) : "");
  bool current = false;
  bool rewrites = false;
  Fleet::Documents absorbed = absorbed_;
  writer.run([&](Transaction& transaction) {
    current = is_current(transaction.fleet());
    if (!current) return;
    rewrites = is_overgrown && are_same_documents(absorbed_, observation_log(transaction.fleet(), node_type_));
    if (rewrites) {
      drop_observations(transaction, node_type_);
      absorbed = {};
    }
    const auto& batch = rewrites ? all : news;
    if (!batch->empty()) absorbed.set(append_observations(transaction, node_type_, batch), batch);
    transaction.derive(PutMatrix{matrix});
    show_overruled_cells(transaction, node_type_, shown);
  });
  if (!current) return false;

  absorbed_ = std::move(absorbed);
  in_force_ = matrix;
  borrowed_ = borrowed;
  logged_ = rewrites ? learner_.size() : logged_ + unsaved_.size();
  unsaved_ = {};
  stale_ = false;
  log_changes(overruled);
  overruled_ = std::move(overruled);
  return true;
}

MatrixLearner::CellSet MatrixLearner::overruled_in(const SlowdownMatrix& matrix) const {
  CellSet cells;
  const std::size_t size = uploaded_ ? uploaded_->size() : 0;
  for (std::size_t row = 0; row < size; ++row) {
    for (std::size_t column = 0; column < size; ++column) {
      if (uploaded_->cell(row, column).source != CellSource::kMeasured) continue;
      if (matrix.cell(row, column).source != CellSource::kMeasured) cells.emplace(row, column);
    }
  }
  return cells;
}

std::string MatrixLearner::describe_cells(const CellSet& cells) const {
  JsonWriter out;
  out.array([&] {
    for (const auto& cell : cells) {
      out.object([&] {
        out.field("class", uploaded_->classes()[cell.first]).field("beside", uploaded_->classes()[cell.second]);
        out.field("uploaded", uploaded_->cell(cell.first, cell.second).slowdown);
      });
    }
  });
  return std::move(out).take();
}

void MatrixLearner::log_changes(const CellSet& overruled) const {
  const auto name = [&](std::size_t row, std::size_t column) {
    return fmt::format("matrix {}: {} beside {}", quote(node_type_.text()), quote(uploaded_->classes()[row].text()),
                       quote(uploaded_->classes()[column].text()));
  };
  for (const auto& [row, column] : overruled) {
    if (overruled_.contains({row, column})) continue;
    log(LogLevel::kWarning, "{} was uploaded as {}, but observations overrule it with {:.3f}", name(row, column),
        uploaded_->cell(row, column).slowdown, in_force_->cell(row, column).slowdown);
  }
  for (const auto& [row, column] : overruled_) {
    if (!overruled.contains({row, column})) log(LogLevel::kInfo, "{} is as uploaded again", name(row, column));
  }
}

void apply_learning(Fleet& fleet) {
  auto types = observed_types(fleet);
  // The others may start from it.
  std::ranges::partition(types, [](const Symbol& type) { return type == kDefaultNodeType; });
  for (const Symbol& type : types) {
    Learner learner;
    replay_observations(fleet, type, learner);
    if (learner.size() == 0) continue;
    fleet.apply(PutMatrix{Cow(learner.estimate(type, {fleet.matrix_for(type), !own_matrix(fleet, type)}))});
  }
}

}  // namespace berth
