// The writer's promises around a commit, on a store that lets the test choose when and how each one ends.
#include <gtest/gtest.h>

#include <future>

#include "base/log.h"
#include "service/ledger/writer.h"
#include "tests/support/memory_store.h"
#include "tests/support/refusal.h"

namespace berth {
namespace {

PutDocument note_named(const std::string& name) { return {"note", name, Cow(name)}; }

Writer::Job writing_note(const std::string& name) {
  return [name](Transaction& tx) { tx.record(note_named(name)); };
}

std::string notes_in(const Fleet& fleet) {
  std::string names;
  fleet.documents("note").for_each([&](const std::string& name, const Cow<std::string>& /*text*/) { names += name; });
  return names;
}

class WriterCommit : public testing::Test {
 protected:
  // More than the writer lets wait for a commit that is under way.
  static constexpr int kCrowd = 64;

  WriterCommit() { set_log_level(LogLevel::kError); }

  std::future<bool> acknowledgement_of(Writer::Job job) {
    const auto answer = std::make_shared<std::promise<bool>>();
    auto future = answer->get_future();
    writer_->submit(std::move(job), [answer](const std::exception_ptr& error) { answer->set_value(!error); });
    return future;
  }

  // Returns once the job has begun. It then stays under way until `may_end` is ready.
  std::future<bool> begin_in_a_crowd(const Writer::Job& job, const std::shared_future<void>& may_end = {}) {
    const auto begun = std::make_shared<std::promise<void>>();
    const auto has_begun = begun->get_future();
    auto answer = acknowledgement_of([=](Transaction& tx) {
      begun->set_value();
      if (may_end.valid()) may_end.wait();
      job(tx);
    });
    for (int count = 0; count < kCrowd; ++count) acknowledgement_of([](Transaction& /*tx*/) {});
    has_begun.wait();
    return answer;
  }

  MemoryDatabase database_;
  Metrics metrics_;
  std::optional<Writer> writer_{std::in_place, database_.open(), 1000, metrics_};
};

TEST_F(WriterCommit, ShowsAWriteOnlyOnceItIsDurableAndBeforeItsAnswer) {
  std::string seen_while_committing = "no commit";
  database_.before_next_commit([&] { seen_while_committing = notes_in(*writer_->snapshot()); });
  const Snapshot earlier = writer_->snapshot();
  std::string seen_at_the_answer;
  std::string stored_at_the_answer;
  writer_->submit(writing_note("a"), [&](const std::exception_ptr& /*error*/) {
    seen_at_the_answer = notes_in(*writer_->snapshot());
    stored_at_the_answer = notes_in(database_.stored());
  });
  writer_->run([](Transaction& /*tx*/) {});
  EXPECT_EQ(seen_while_committing, "");
  EXPECT_EQ(seen_at_the_answer, "a");
  EXPECT_EQ(stored_at_the_answer, "a");
  EXPECT_EQ(notes_in(*earlier), "");
}

TEST_F(WriterCommit, AFailedJobIsUndoneAndTheRestOfItsGroupStands) {
  std::promise<void> all_queued;
  begin_in_a_crowd([](Transaction& /*tx*/) {}, all_queued.get_future().share());
  // Capitals are derived, and so are served but not stored.
  const struct {
    const char* recorded;
    const char* derived;
    bool fails;
  } jobs[] = {{"a", "", false}, {"b", "", true},  {"c", "D", false}, {"e", "", false},
              {"", "F", true},  {"g", "", false}, {"h", "I", true},  {"", "J", true}};
  std::vector<std::future<bool>> answers;
  for (const auto& job : jobs) {
    answers.push_back(acknowledgement_of([job](Transaction& tx) {
      if (*job.recorded != 0) tx.record(note_named(job.recorded));
      if (*job.derived != 0) tx.derive(note_named(job.derived));
      if (job.fails) invalid("no");
    }));
  }
  all_queued.set_value();
  for (std::size_t at = 0; at < answers.size(); ++at) EXPECT_EQ(answers[at].get(), !jobs[at].fails) << at;
  EXPECT_EQ(notes_in(*writer_->snapshot()), "Daceg");
  EXPECT_EQ(notes_in(database_.stored()), "aceg");
}

TEST_F(WriterCommit, AFailedCommitTakesAlongTheJobsThatSawIt) {
  std::promise<void> committing;
  std::promise<void> may_fail;
  database_.before_next_commit([&committing, gate = may_fail.get_future().share()] {
    committing.set_value();
    gate.wait();
    fail_as_a_disk();
  });
  auto lost = acknowledgement_of(writing_note("a"));
  committing.get_future().wait();
  auto decided = begin_in_a_crowd(writing_note("b"));
  std::promise<void> has_failed;
  auto being_decided = begin_in_a_crowd(writing_note("c"), has_failed.get_future().share());
  may_fail.set_value();
  EXPECT_FALSE(lost.get());
  has_failed.set_value();
  EXPECT_FALSE(decided.get());
  EXPECT_FALSE(being_decided.get());

  writer_->run(writing_note("d"));
  EXPECT_TRUE(writer_->is_healthy());
  EXPECT_EQ(notes_in(*writer_->snapshot()), "d");
  EXPECT_EQ(notes_in(database_.stored()), "d");
}

TEST_F(WriterCommit, ServesWhatTheStoreKeptOfACommitThatSeemedToFail) {
  writer_->run_derivation([](Transaction& tx) { tx.derive(note_named("D")); });
  database_.after_next_commit(fail_as_a_disk);
  EXPECT_EQ(fault_from([&] { writer_->run(writing_note("a")); }), Fault::kUnavailable);
  EXPECT_EQ(notes_in(*writer_->snapshot()), "a");
}

TEST_F(WriterCommit, ADerivationMayNotRecord) {
  EXPECT_THROW(writer_->run_derivation(writing_note("a")), std::logic_error);
  EXPECT_EQ(notes_in(*writer_->snapshot()), "");
  EXPECT_EQ(database_.changes_stored(), 0U);
}

TEST_F(WriterCommit, FinishesItsJobsInOrderWhenDestroyed) {
  const std::string letters = "abcdefghijklmnopqrstuvwxyz";
  std::string answered;
  for (const char letter : letters) {
    writer_->submit(writing_note(std::string(1, letter)),
                    [&answered, letter](const std::exception_ptr& error) { answered += error ? '!' : letter; });
  }
  writer_.reset();
  EXPECT_EQ(answered, letters);
  EXPECT_EQ(notes_in(database_.stored()), letters);
}

TEST_F(WriterCommit, AReplicaCatchesUpBeforeItDecidesAndAfterAFailure) {
  Writer replica(database_.open(true), 10, metrics_);
  writer_->run(writing_note("a"));
  std::string seen;
  replica.run([&](Transaction& tx) { seen = notes_in(tx.fleet()); });
  EXPECT_EQ(seen, "a");

  database_.before_next_commit(fail_as_a_disk);
  EXPECT_EQ(fault_from([&] { replica.run(writing_note("b")); }), Fault::kUnavailable);
  writer_->run(writing_note("c"));
  std::promise<void> is_current;
  replica.when_current([&](const std::exception_ptr& /*error*/) { is_current.set_value(); });
  is_current.get_future().wait();
  EXPECT_EQ(notes_in(*replica.snapshot()), "ac");
  EXPECT_TRUE(replica.is_healthy());
}

}  // namespace
}  // namespace berth
