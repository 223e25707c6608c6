// A Placement, or a running berth, as a command or the mirror talks to it.
#pragma once

#include "base/json_writer.h"
#include "connectors/keystone/service_api.h"

namespace berth::transfer {

// With neither a token nor a session, the OS_* variables give the credentials, or else the token is noauth2's `admin`.
using RemoteOptions = ServiceAccess;

// For one thread at a time; a copy has a connection of its own.
class Remote : public ServiceApi {
 public:
  explicit Remote(RemoteOptions options);

  // Agrees on the newest microversion that both sides know. Throws Error if this is no usable Placement.
  void negotiate();
  // The x of microversion 1.x.
  [[nodiscard]] int version() const { return version_; }

  Json get(const std::string& path) { return send("GET", path); }
  Json send(const std::string& method, const std::string& path, const std::string& body = {}, int newest = kNewest);

 private:
  static constexpr int kNewest = 39;

  int version_ = 0;
};

}  // namespace berth::transfer
