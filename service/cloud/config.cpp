#include "service/cloud/config.h"

namespace berth {
namespace {

constexpr NumberRule kCloudInterval{30, 0.05, 86'400};
// A page of a thousand servers takes Nova many seconds.
constexpr double kCloudTimeoutSeconds = 60;

}  // namespace

NovaConfig read_nova(Settings& settings) {
  Options& options = settings.own("nova");
  if (settings.entries("nova").empty()) return {};
  return {.login = read_keystone(settings, "nova", kCloudTimeoutSeconds),
          .url = read_service_url(options, "endpoint_override"),
          .interval_seconds = options.number("interval", kCloudInterval),
          .instance_sync_seconds = static_cast<Timestamp>(options.number("instance_sync_interval", {120, 0, 3600})),
          .dry_run = options.flag("dry_run", false)};
}

MirrorConfig read_mirror(Settings& settings, const NovaConfig& nova) {
  Options& options = settings.own("mirror");
  MirrorConfig config{.url = read_service_url(options, "placement_url"),
                      .interval_seconds = options.number("interval", kCloudInterval),
                      .token = options.secret("token"),
                      .ca_file = read_pem_path(options, "cafile"),
                      .insecure = options.flag("insecure", false),
                      .timeout_seconds = options.number("timeout", {kCloudTimeoutSeconds, 0.01, 3600})};
  if (options.has("auth_url")) {
    if (!config.token.empty()) options.reject("token", "give either a token or a Keystone login");
    config.login = read_keystone(settings, "mirror", kCloudTimeoutSeconds);
  } else if (config.token.empty()) {
    config.login = nova.login;
  }
  return config;
}

}  // namespace berth
