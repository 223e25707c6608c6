// Recent decisions by request id, in bounded memory. Safe on any thread.
#pragma once

#include <array>
#include <deque>
#include <mutex>

#include "service/scheduler/decision.h"

namespace berth {

class DecisionLog {
 public:
  // Of placements and of refusals each, so that a busy hour does not push out the refusal that someone asks about.
  static constexpr std::size_t kKept = 10'000;

  struct Entry {
    Uuid request;
    Timestamp time = 0;
    bool dry_run = false;
    std::vector<Decision> decisions;  // Never empty.
  };

  void add(Entry entry);
  [[nodiscard]] std::optional<Entry> find(const Uuid& request) const;

 private:
  struct Shelf {
    std::deque<Entry> entries;
    std::size_t decisions = 0;
  };

  mutable std::mutex mutex_;
  std::array<Shelf, 2> shelves_;
};

}  // namespace berth
