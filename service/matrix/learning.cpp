#include "service/matrix/learning.h"

#include "base/error.h"
#include "base/log.h"
#include "service/matrix/records.h"

namespace berth {
namespace {

constexpr std::chrono::milliseconds kLearningPeriod{200};
constexpr std::size_t kMostPendingTerms = 1'000'000;
constexpr std::size_t kMostLearners = 64;

}  // namespace

MatrixLearning::MatrixLearning(const JobContext& context)
    : writer_(context.writer),
      learnt_(context.metrics->counter("observations_learnt_total", "Observations that the matrices learnt from.")),
      dropped_(context.metrics->counter("observations_dropped_total",
                                        "Observations beyond a limit, or voided by an upload.")) {
  learn();
  ticker_.emplace("matrix", kLearningPeriod, [this] { learn(); });
}

MatrixLearning::~MatrixLearning() {
  ticker_.reset();
  try {
    learn();
  } catch (const std::exception& error) {
    log(LogLevel::kError, "the last observations are lost: {}", error.what());
  }
}

void MatrixLearning::take(const Fleet& fleet, std::vector<TypedObservation> observations) {
  if (!writer_->is_healthy()) fail(Fault::kUnavailable, "The ledger takes no writes now; try again shortly.");
  std::vector<Pending> taken;
  std::size_t terms = 0;
  for (auto& seen : observations) {
    terms += seen.observation.beside.size();
    std::string epoch = learning_epoch(fleet, seen.node_type);
    taken.push_back({std::move(seen), std::move(epoch)});
  }
  const std::scoped_lock lock(mutex_);
  if (pending_terms_ > kMostPendingTerms) {
    fail(Fault::kUnavailable, "Too many observations are waiting. None of these was taken; try again shortly.");
  }
  pending_terms_ += terms;
  std::ranges::move(taken, std::back_inserter(pending_));
}

void MatrixLearning::when_settled(Writer::Done done) {
  {
    const std::scoped_lock lock(mutex_);
    waiters_.push_back(std::move(done));
  }
  ticker_->wake();
}

void MatrixLearning::learn() {
  std::vector<Pending> pending;
  std::vector<Writer::Done> waiters;
  {
    const std::scoped_lock lock(mutex_);
    pending.swap(pending_);
    waiters.swap(waiters_);
    pending_terms_ = 0;
  }
  std::exception_ptr failure;
  try {
    const Snapshot fleet = writer_->snapshot();
    renew_learners(*fleet);
    study(*fleet, pending);
    // Trying while the store is down would only fill the log.
    if (writer_->is_healthy() || !waiters.empty()) publish_learners();
  } catch (...) {
    failure = std::current_exception();
  }
  for (const auto& done : waiters) done(failure);
  if (failure) std::rethrow_exception(failure);
}

void MatrixLearning::renew_learners(const Fleet& fleet) {
  std::erase_if(learners_, [&](const auto& entry) { return !entry.second.is_current(fleet); });
  for (const Symbol& type : observed_types(fleet)) learners_.try_emplace(type, fleet, type);
}

void MatrixLearning::study(const Fleet& fleet, const std::vector<Pending>& pending) {
  std::size_t beyond_limits = 0;
  for (const auto& [seen, epoch] : pending) {
    const bool has_room = learners_.size() < kMostLearners || learners_.contains(seen.node_type);
    MatrixLearner* learner =
        has_room ? &learners_.try_emplace(seen.node_type, fleet, seen.node_type).first->second : nullptr;
    if (learner != nullptr && learner->epoch() != epoch) {
      dropped_.add();
    } else if (learner != nullptr && learner->observe(seen.observation)) {
      learnt_.add();
    } else {
      dropped_.add();
      ++beyond_limits;
    }
  }
  if (beyond_limits == 0) return;
  log(LogLevel::kWarning,
      "{} observations are dropped: learning takes {} node types, {} classes each, and {} classes side by side",
      beyond_limits, kMostLearners, Learner::kMostClasses, Learner::kMostNeighbourClasses);
}

void MatrixLearning::publish_learners() {
  const auto publish = [&](const Symbol& type, MatrixLearner& learner) {
    // After an upload its observations are void. After a failure of the store they are lost, and waiters must know.
    if (!learner.publish(*writer_) && learner.epoch() == learning_epoch(*writer_->snapshot(), type)) {
      fail(Fault::kUnavailable, "The ledger was read back after a failure; send the observations again.");
    }
  };
  // The others may start from it.
  if (const auto first = learners_.find(kDefaultNodeType); first != learners_.end())
    publish(first->first, first->second);
  for (auto& [type, learner] : learners_) {
    if (type != kDefaultNodeType) publish(type, learner);
  }
}

const JobRegistration<MatrixLearning> kMatrixLearningRegistration;

}  // namespace berth
