// Calls to Kubernetes's API server.
#pragma once

#include "base/json.h"
#include "http/client.h"
#include "service/kubernetes/config.h"

namespace berth::kubernetes {

// Safe on any thread. Each call reads the credentials afresh, since tokens rotate, and throws Error if no response
// comes.
class ApiServer {
 public:
  static constexpr std::chrono::seconds kWatchTime{300};

  // `stop` fails the calls under way, and all later ones.
  ApiServer(ClusterSource source, std::stop_token stop) : source_(std::move(source)), stop_(std::move(stop)) {}

  // Throws Error if the credentials cannot be used. It contacts nothing.
  void check() const;
  [[nodiscard]] const std::stop_token& stop() const { return stop_; }

  [[nodiscard]] http::Response send(http::Request request) const;
  // Passes on each event until the server ends the watch.
  http::Response watch(std::string target, const std::function<void(const Json&)>& take) const;

 private:
  // Also completes the request's headers.
  http::Client prepare(http::Request& request, std::chrono::seconds timeout) const;

  ClusterSource source_;
  std::stop_token stop_;
};

// The status, and the server's own message.
std::string describe_failure(const http::Response& response);

}  // namespace berth::kubernetes
