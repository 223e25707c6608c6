// Talks to Keystone as the service's own user.
#pragma once

#include <atomic>
#include <chrono>
#include <mutex>
#include <optional>
#include <string>

#include "http/message.h"
#include "service/auth/keystone.h"
#include "service/auth/keystone_config.h"

namespace berth {

// Safe on any thread that may block.
class KeystoneClient {
 public:
  explicit KeystoneClient(KeystoneConfig config) : config_(std::move(config)) {}

  // A TokenValidator.
  std::optional<KeystoneToken> validate(std::string_view token, bool allow_expired);

 private:
  using Clock = std::chrono::steady_clock;

  struct Login {
    std::string token;
    std::string url;  // Of the v3 API, from the catalog.
    double renew_at = 0;
  };

  // Logs in if the token is due for renewal, or is the `refused` one.
  Login current_login(std::string_view refused);
  Login log_in();
  http::Response send(const std::string& url, const http::Request& request);
  // Like a failure of one request, but those that follow within a moment fail too, without asking.
  [[noreturn]] void back_off(std::string_view cause);

  KeystoneConfig config_;
  std::mutex login_mutex_;
  Login login_;
  std::atomic<Clock::time_point> quiet_until_{};
};

// A KeystoneConnector.
TokenValidator connect_to_keystone(const KeystoneConfig& config);

}  // namespace berth
