// Calls to Nova and Glance, with the login of [nova].
#pragma once

#include "base/symbol.h"
#include "connectors/keystone/service_api.h"
#include "service/cloud/config.h"

namespace berth::nova {

// A node's labels for the name of its compute service's host, and for that service's status.
inline const Symbol kHostLabel{"nova/host"};
inline const Symbol kStatusLabel{"nova/status"};

// For one thread. It logs in, and agrees on a microversion, when it is first used. Each call throws Error.
class Api {
 public:
  Api(const NovaConfig& config, const std::stop_token& stop);

  // The x of microversion 2.x: the highest that both sides know.
  int version();
  [[nodiscard]] bool is_admin() const { return session_->has_role("admin"); }
  std::int64_t take_request_count() { return std::exchange(requests_, 0); }

  Json get(const std::string& path) { return send("GET", path); }
  Json send(const std::string& method, const std::string& path, const std::string& body = {});
  // Through all the pages of a list. `path` ends in '?' or '&'.
  void for_each(const std::string& path, const std::string& key, const std::function<void(const Json&)>& visit);
  // An image's properties; none if it has been deleted, or if the cloud has no Glance.
  Json image(const std::string& id);

 private:
  ServiceAccess access_;
  std::shared_ptr<KeystoneSession> session_;
  std::optional<ServiceApi> compute_;
  std::optional<ServiceApi> images_;
  int version_ = 0;
  std::int64_t requests_ = 0;
};

}  // namespace berth::nova
