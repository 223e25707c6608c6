// What happens to every request: routing, access control, the handler, the writer, the log.
#pragma once

#include <future>

#include "api/authenticator.h"
#include "api/rate_limiter.h"
#include "api/route.h"
#include "base/clock.h"
#include "base/worker_pool.h"
#include "http/server.h"

namespace berth {

class RequestMeters;

// The service must outlive it.
class Application final : public http::Application {
 public:
  // `keystone` is needed only under that strategy.
  explicit Application(Service& service, KeystoneConnector keystone = {});
  ~Application() override;

  [[nodiscard]] std::size_t body_limit(const http::Request& head) const override;
  void handle(http::Request request, http::Reply reply) override;
  Response refuse(int status, const std::string& detail) override;

  [[nodiscard]] bool is_placements(const http::Request& request) const;
  // As `handle`, but what a request of Placement's writes is thrown away.
  void rehearse(http::Request request, http::Reply reply);

 private:
  struct Exchange;

  void serve(http::Request request, http::Reply reply, bool rehearsal);
  // Identifies the caller, then runs the exchange on a thread that suits it.
  void admit(const std::shared_ptr<Exchange>& exchange, Waiting waiting);
  // If so, it has been answered.
  bool is_over_its_rate(Exchange& exchange);
  void start(const std::shared_ptr<Exchange>& exchange);
  void run(const std::shared_ptr<Exchange>& exchange);
  // Returns once the exchange is answered.
  void run_to_end(const std::shared_ptr<Exchange>& exchange);

  Service* service_;
  // Each exchange holds a copy, wherever it waits, and nothing here is destroyed until the last is gone.
  std::shared_ptr<void> lease_;
  std::future<void> leases_returned_;
  std::unique_ptr<RequestMeters> meters_;
  Stopwatch running_for_;
  RateLimiter rate_limiter_;
  Authenticator authenticator_;
  WorkerPool workers_;
  WorkerPool large_body_worker_;
  // Apart, so that a silent Keystone holds up no cached caller.
  WorkerPool keystone_workers_;
};

}  // namespace berth
