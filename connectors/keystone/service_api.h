// Calls to an OpenStack service that speaks JSON, with a token.
#pragma once

#include "connectors/keystone/session.h"

namespace berth {

struct ServiceAccess {
  std::string url;
  std::string token;  // It counts only without a session.
  http::ClientOptions client{.timeout = std::chrono::minutes(2)};
  std::shared_ptr<KeystoneSession> session;
};

// For one thread at a time; a copy has a connection of its own.
class ServiceApi {
 public:
  explicit ServiceApi(ServiceAccess access) : access_(std::move(access)), client_(access_.url, access_.client) {}
  ServiceApi(const ServiceApi& other) : ServiceApi(other.access_) {}
  ServiceApi& operator=(const ServiceApi&) = delete;

  [[nodiscard]] const std::string& url() const { return access_.url; }
  // How many it has sent since the last call.
  std::int64_t take_request_count() { return std::exchange(requests_, 0); }

  // `version` is as in "compute 2.68". It throws Error unless the answer is a success: kNotFound for a 404, kConflict
  // for a 400 or a 409, kUnauthenticated, kForbidden, or else kUnavailable.
  Json call(const std::string& method, const std::string& path, const std::string& version,
            const std::string& body = {});

 private:
  ServiceAccess access_;
  http::Client client_;
  std::int64_t requests_ = 0;
};

// Nothing, in place of the Error of a 404.
std::optional<Json> unless_missing(const std::function<Json()>& request);

}  // namespace berth
