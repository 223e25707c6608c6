#include "service/config/shadow.h"

namespace berth {

ShadowConfig read_shadow(Settings& settings) {
  Options& options = settings.own("shadow");
  ShadowConfig config{.url = options.text("url"),
                      .ca_file = options.text("cafile"),
                      .insecure = options.flag("insecure", false),
                      .timeout_seconds = options.number("timeout", {30, 0.01, 3600})};
  if (!config.url.empty() && !config.url.starts_with("http://") && !config.url.starts_with("https://")) {
    options.reject("url", "it must start with http:// or https://");
  }
  return config;
}

}  // namespace berth
