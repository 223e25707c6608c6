// Where the ledger is kept.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "core/fleet.h"

namespace berth {

// The other replicas that serve one ledger. Safe on any thread.
class Peers {
 public:
  struct Listener {
    std::function<void()> on_commit;
    std::function<void(std::string_view topic, std::string_view body)> on_message;
    std::function<void(std::string_view what)> on_trouble;
  };

  virtual ~Peers() = default;
  // Whether this replica runs the jobs that one is enough for. Around a failure, two may briefly think so.
  [[nodiscard]] virtual bool is_leader() const = 0;
  // To every other replica, without waiting. It may be lost.
  virtual void send(std::string topic, std::string body) = 0;
};

// What a store that other replicas write to adds. For the thread that uses the store.
class Sharing {
 public:
  virtual ~Sharing() = default;

  // What others committed since this store last loaded, committed or caught up; nothing if that is no longer known,
  // and the ledger must be loaded. With `to_write`, nobody else commits until this store's next `commit`.
  virtual std::optional<std::vector<Change>> catch_up(bool to_write) = 0;
  // The listener is called on the result's own thread, as long as it lives.
  virtual std::unique_ptr<Peers> join(Peers::Listener listener) = 0;
};

// Writing a large commit ahead in parts, with other commits between them. For the thread that uses the store.
class Staging {
 public:
  virtual ~Staging() = default;

  // A part counts for nothing until `commit_staged`, also after a crash.
  virtual void stage(std::span<const Change> part) = 0;
  virtual void discard_staged() = 0;
  // As a `commit` of `before`, the staged parts and `after`.
  virtual void commit_staged(std::span<const Change> before, std::span<const Change> after) = 0;
};

// For one thread at a time. Any method may throw; after that, only `load` or `catch_up` tells what is stored.
class Store {
 public:
  virtual ~Store() = default;

  virtual Fleet load() = 0;
  // All or none. When it returns, the changes survive a crash or a power cut.
  virtual void commit(std::span<const Change> changes) = 0;
  // Does a small piece of housekeeping, and returns whether more is waiting. Called when the writer is idle.
  virtual bool tidy() = 0;
  // The commits that are yet to be folded into its tables.
  virtual std::int64_t journal_length() { return 0; }
  // Null if this process is the only one that writes.
  virtual Sharing* sharing() { return nullptr; }
  // Null if it takes a commit only in one piece.
  virtual Staging* staging() { return nullptr; }
};

}  // namespace berth
