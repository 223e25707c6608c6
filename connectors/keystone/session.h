// A login to Keystone, from which berth calls the cloud's other services.
#pragma once

#include <mutex>

#include "base/json.h"
#include "http/client.h"
#include "service/auth/keystone_config.h"

namespace berth {

// v3 is always here. Keystone's version document would say so too, but behind a proxy it may name the wrong host.
std::string v3_url(std::string url);
// Empty if the catalog has no such endpoint.
std::string endpoint_in(const Json& catalog, std::string_view service, std::string_view interface,
                        std::string_view region);
http::ClientOptions client_options(const KeystoneConfig& config);

// Safe on any thread that may block. It logs in when first asked, and throws Error if it cannot.
class KeystoneSession {
 public:
  explicit KeystoneSession(KeystoneConfig config, std::stop_token stop = {})
      : config_(std::move(config)), stop_(std::move(stop)) {}

  // It logs in again if the token is the `refused` one.
  std::string token(std::string_view refused = {});
  // On the configured interface, or else the public one. Empty if the catalog has neither.
  std::string endpoint(std::string_view service);
  bool has_role(std::string_view role);

 private:
  void log_in();

  KeystoneConfig config_;
  std::stop_token stop_;
  std::mutex mutex_;
  std::string token_;
  Json about_token_;
};

}  // namespace berth
