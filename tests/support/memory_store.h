// A store with no disk, so that a test can look inside it, and hold up or fail a commit.
#pragma once

#include <functional>
#include <mutex>

#include "core/store.h"

namespace berth {

// Safe on any thread. It must outlive the stores that it opens.
class MemoryDatabase {
 public:
  explicit MemoryDatabase(Fleet fleet = {}) : fleet_(std::move(fleet)) {}

  // Stores that are shared catch up with each other, but take no lock: they must write in turn.
  std::unique_ptr<Store> open(bool is_shared = false) { return std::make_unique<Connection>(*this, is_shared); }

  [[nodiscard]] Fleet stored() const {
    const std::scoped_lock lock(mutex_);
    return fleet_;
  }
  [[nodiscard]] std::size_t changes_stored() const {
    const std::scoped_lock lock(mutex_);
    return journal_.size();
  }

  // Each hook runs once, on the thread that commits, and may throw.
  void before_next_commit(std::function<void()> hook) { swap_hook(before_commit_, std::move(hook)); }
  void after_next_commit(std::function<void()> hook) { swap_hook(after_commit_, std::move(hook)); }

 private:
  class Connection final : public Store, public Sharing {
   public:
    Connection(MemoryDatabase& database, bool is_shared) : database_(&database), is_shared_(is_shared) {}

    Fleet load() override {
      const std::scoped_lock lock(database_->mutex_);
      seen_ = database_->journal_.size();
      return database_->fleet_;
    }
    void commit(std::span<const Change> changes) override {
      if (const auto hook = database_->swap_hook(database_->before_commit_, {})) hook();
      const std::size_t end = database_->append(changes);
      if (const auto hook = database_->swap_hook(database_->after_commit_, {})) hook();
      seen_ = end;
    }
    bool tidy() override { return false; }
    Sharing* sharing() override { return is_shared_ ? this : nullptr; }

    std::optional<std::vector<Change>> catch_up(bool /*to_write*/) override {
      const std::scoped_lock lock(database_->mutex_);
      const auto news = std::span(database_->journal_).subspan(std::exchange(seen_, database_->journal_.size()));
      return std::vector<Change>(news.begin(), news.end());
    }
    std::unique_ptr<Peers> join(Peers::Listener /*listener*/) override { return nullptr; }

   private:
    MemoryDatabase* database_;
    bool is_shared_;
    std::size_t seen_ = 0;
  };

  std::function<void()> swap_hook(std::function<void()>& hook, std::function<void()> next) {
    const std::scoped_lock lock(mutex_);
    return std::exchange(hook, std::move(next));
  }
  std::size_t append(std::span<const Change> changes) {
    const std::scoped_lock lock(mutex_);
    for (const Change& change : changes) fleet_.apply(journal_.emplace_back(change));
    return journal_.size();
  }

  mutable std::mutex mutex_;
  Fleet fleet_;
  std::vector<Change> journal_;
  std::function<void()> before_commit_;
  std::function<void()> after_commit_;
};

[[noreturn]] inline void fail_as_a_disk() { throw std::runtime_error("the test's disk failed"); }

}  // namespace berth
