// A job that changes much runs on a branch, and its changes are staged in the store in parts. The writer then has only
// to bring the branch up to date and make it the tip, however large the job was.
#include "service/ledger/writer.h"

namespace berth {
namespace {

constexpr std::size_t kLeastLongJob = 400;
constexpr std::size_t kChangesInAPart = 256;
constexpr int kTriesOnABranch = 3;
// So few changes the writer can take in itself. A branch that is still further behind after the last round lands
// anyway.
constexpr std::size_t kFewChanges = 64;
constexpr int kMostRounds = 16;

}  // namespace

void Writer::run_long(std::size_t size, const Job& job, const Branch::Judge& judge) {
  if (size < kLeastLongJob || staging_ == nullptr) return run(job);
  const std::scoped_lock one_at_a_time(branch_mutex_);
  const auto stop_following = [](Writer* writer) {
    const std::scoped_lock lock(writer->mutex_);
    writer->since_branch_.reset();
  };
  const std::unique_ptr<Writer, decltype(stop_following)> guard(this, stop_following);
  for (int tries = 0; tries < kTriesOnABranch; ++tries) {
    try {
      return run_on_branch(job, judge);
    } catch (const Branch::Conflict&) {  // NOLINT(bugprone-empty-catch): the next try starts afresh.
    }
  }
  run(job);
}

void Writer::refuse(const Origin& origin) {
  run([&, error = std::current_exception()](Transaction& refused) {
    refused.events().origin = origin;
    std::rethrow_exception(error);
  });
}

std::pair<Snapshot, std::vector<Change>> Writer::take_news() {
  const std::scoped_lock lock(mutex_);
  if (!since_branch_) throw Branch::Conflict();
  return {tip_, std::exchange(*since_branch_, {})};
}

void Writer::run_on_branch(const Job& job, const Branch::Judge& judge) {
  std::unique_lock lock(mutex_);
  const Snapshot base = tip_;
  since_branch_.emplace();
  lock.unlock();
  if (!base) std::rethrow_exception(storage_failure());

  Fleet outcome = *base;
  std::vector<Change> changes;
  Transaction transaction(outcome, changes, unix_time(), true);
  transaction.set_mirrored(hooks_.is_mirrored && hooks_.is_mirrored());
  try {
    job(transaction);
    if (hooks_.after_job) hooks_.after_job(transaction);
  } catch (...) {
    refuse(transaction.events().origin);
  }
  if (transaction.has_derived() || !Branch::can_hold(changes)) return run(job);
  Landing landing{Branch(*base, std::move(outcome), std::move(changes), judge)};
  landing.feed.add(transaction.events());
  landing.feed.seal(hooks_.feed_limits ? hooks_.feed_limits() : FeedLimits());

  const auto catch_up = [&] {
    const auto [tip, news] = take_news();
    landing.branch.take_in(*tip, news);
    return news.size();
  };
  const auto on_store = [this](std::function<void()> work) {
    await({.is_durable = false, .on_store = std::move(work)});
  };
  catch_up();
  on_store([this] { staging_->discard_staged(); });
  for (auto rest = landing.branch.changes(); !rest.empty();) {
    const auto part = rest.first(std::min(rest.size(), kChangesInAPart));
    on_store([&] { staging_->stage(part); });
    rest = rest.subspan(part.size());
  }
  for (int round = 0; round < kMostRounds; ++round) {
    if (catch_up() <= kFewChanges) break;
  }
  await({.job = [&](Transaction& last) { last.events().origin = transaction.events().origin; }, .landing = &landing});
}

void Writer::land(Landing& landing, Transaction& transaction, Group& group, FeedWriter& feed) {
  auto news = take_news().second;
  std::ranges::copy(group.changes, std::back_inserter(news));
  landing.branch.take_in(transaction.fleet(), news);
  transaction.fleet_to_derive() = landing.branch.fleet();
  group.staged_at = group.changes.size();
  for (const auto& [provider, touch] : landing.branch.corrections()) group.changes.emplace_back(touch);
  feed.take(std::move(landing.feed));
}

}  // namespace berth
