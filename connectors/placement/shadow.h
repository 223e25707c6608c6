// Shadow mode: the old Placement answers, and berth follows along and notes where it would have answered otherwise.
#pragma once

#include <atomic>

#include "base/worker_pool.h"
#include "http/server.h"
#include "service/service.h"

namespace berth::transfer {

// It stands between the server and berth's own routes, and passes everything on while [shadow] has no url.
// Safe on any thread. Destroying it finishes the requests that it accepted.
class Shadow final : public http::Application {
 public:
  struct Routes {
    http::Application* application = nullptr;
    std::function<bool(const http::Request&)> is_placements;
    // As `application->handle`, but on a copy of the ledger that is thrown away.
    std::function<void(http::Request, http::Reply)> rehearse;
    std::function<http::Response(const std::string& detail)> unavailable;
  };

  // The service and the routes must outlive it.
  Shadow(Service& service, Routes routes);

  [[nodiscard]] std::size_t body_limit(const http::Request& head) const override {
    return routes_.application->body_limit(head);
  }
  void handle(http::Request request, http::Reply reply) override;
  http::Response refuse(int status, const std::string& detail) override {
    return routes_.application->refuse(status, detail);
  }

 private:
  // `prefix` is the part of the target that stands before Placement's own path.
  http::Response follow(const ShadowConfig& config, http::Request request, std::size_t prefix);
  [[nodiscard]] http::Response ask_berth(http::Request request, bool rehearsal) const;
  [[nodiscard]] std::optional<std::string> compare(http::Request request, const http::Response& placement,
                                                   const http::Response& berth) const;

  Service* service_;
  Routes routes_;
  std::atomic<std::uint64_t> write_edges_ = 0;  // Odd while a write is under way.
  WorkerPool readers_;
  WorkerPool writer_;  // One thread, so that both ledgers see writes in the same order.
};

}  // namespace berth::transfer
