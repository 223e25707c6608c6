// Recent decisions by request id, in bounded memory. Safe on any thread.
#pragma once

#include <array>
#include <deque>
#include <functional>
#include <mutex>

#include "service/scheduler/decision.h"

namespace berth {

class DecisionLog {
 public:
  // Of placements, of refusals and of dry runs each, so that a busy hour does not push out the refusal that someone
  // asks about.
  static constexpr std::size_t kKept = 10'000;

  struct Entry {
    Uuid request;
    Timestamp time = 0;
    bool dry_run = false;
    Cow<std::vector<Decision>> decisions;  // Never empty.
    std::string body;                      // Of the request, unless it is long.
    std::int64_t serial = 0;               // The log numbers its entries from 1.
  };

  void add(Entry entry);
  // From the newest entry before that serial backwards, until `visit` returns false. It runs under the log's lock.
  void scan_back(std::int64_t before, const std::function<bool(const Entry&)>& visit) const;
  [[nodiscard]] std::optional<Entry> find(const Uuid& request) const;

 private:
  struct Queue {
    std::deque<Entry> entries;
    std::size_t decisions = 0;
  };

  mutable std::mutex mutex_;
  std::array<Queue, 3> queues_;  // Placements, refusals, then dry runs.
  std::int64_t added_ = 0;
};

}  // namespace berth
