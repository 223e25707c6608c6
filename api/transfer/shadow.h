// Shadow mode: the old Placement answers, and berth follows along and notes where it would have answered otherwise.
#pragma once

#include <atomic>
#include <deque>

#include "api/call.h"
#include "service/worker_pool.h"

namespace berth::transfer {

// Safe on any thread. Destroying it finishes the requests that it accepted.
class Shadow {
 public:
  // Runs a request on berth's own ledger; in a rehearsal, on a copy that is thrown away.
  using Local = std::function<void(http::Request, http::Reply, bool rehearsal)>;

  Shadow(Metrics& metrics, Local local) : metrics_(&metrics), local_(std::move(local)) {}

  // Never blocks. `prefix` is the part of the target that stands before Placement's own path.
  void handle(const ShadowConfig& config, http::Request request, std::size_t prefix, const http::Reply& reply);
  void write_report(JsonWriter& out) const;

 private:
  struct Difference {
    Timestamp at = 0;
    std::string method;
    std::string target;
    std::string request_id;
    int placement_status = 0;
    int berth_status = 0;
    std::string detail;
  };

  Response follow(const ShadowConfig& config, http::Request request, std::size_t prefix);
  [[nodiscard]] Response ask_berth(http::Request request, bool rehearsal) const;
  [[nodiscard]] std::optional<std::string> judge(http::Request request, const Response& placement,
                                                 const Response& berth) const;
  void count(const std::string& result);

  Metrics* metrics_;
  Local local_;
  std::atomic<std::uint64_t> write_edges_ = 0;  // Odd while a write is under way.
  mutable std::mutex mutex_;
  std::map<std::string, std::int64_t> counts_{{"same", 0}, {"different", 0}, {"raced", 0}, {"failed", 0}};
  std::deque<Difference> recent_;
  std::once_flag started_;
  std::optional<WorkerPool> readers_;
  std::optional<WorkerPool> writer_;  // One thread, so that both ledgers see writes in the same order.
};

Outcome get_shadow(Call& call);

}  // namespace berth::transfer
