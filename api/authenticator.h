// Finds out who is calling, by the configured strategy.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "api/call.h"
#include "service/auth/keystone.h"

namespace berth {

// Safe on any thread.
class Authenticator {
 public:
  explicit Authenticator(KeystoneConnector connect) : connect_(std::move(connect)) {}

  // Throws Error if the caller is nobody. Empty only if the answer needs a wait that is forbidden.
  std::optional<Identity> authenticate(const Call& call, Waiting waiting);

 private:
  std::shared_ptr<Keystone> keystone_for(const std::shared_ptr<const KeystoneConfig>& config);

  KeystoneConnector connect_;
  std::mutex mutex_;
  std::shared_ptr<const KeystoneConfig> config_;
  std::shared_ptr<Keystone> keystone_;
};

// Under keystone, makes a 401 say where to get a token. Placement's clients expect Keystone's error body there too.
void add_challenge(const Call& call, const Problem& problem, bool in_keystones_shape, Response& response);

}  // namespace berth
