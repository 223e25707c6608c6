#include "service/scheduler/placement_config.h"

#include "base/text.h"
#include "base/uuid.h"

namespace berth {

PlacementConfig read_placement(Settings& settings) {
  // nova.conf has a [placement] section too, with other keys.
  Options& options = settings.shared("placement");
  Options& api = settings.own("api");
  const std::string nobody = Uuid().text();
  PlacementConfig config{
      .randomize = options.flag("randomize_allocation_candidates", false),
      .breadth_first = options.choice("allocation_candidates_generation_strategy", {"breadth-first", "depth-first"}) ==
                       "breadth-first",
      .max_candidates =
          static_cast<std::size_t>(std::max<std::int64_t>(options.integer("max_allocation_candidates", {-1, -1}), 0)),
      .work_limit = static_cast<std::size_t>(options.integer("work_limit", {20e6, 1})),
      .incomplete_project = Symbol(options.text("incomplete_consumer_project_id", nobody)),
      .incomplete_user = Symbol(options.text("incomplete_consumer_user_id", nobody)),
      .url_prefix = api.text("url_prefix"),
      .trust_proxy_headers = settings.shared("oslo_middleware").flag("enable_proxy_headers_parsing", false)};
  for (const auto& [kind, key] :
       {std::pair(NameKind::kTrait, "extra_traits"), std::pair(NameKind::kResourceClass, "extra_resource_classes")}) {
    for (const std::string& name : split_list(upper(options.text(key)), ", \n")) {
      if (!is_well_formed_name(name)) options.reject(key, quote(name) + " has more than letters, digits and _");
      config.extra_names.emplace_back(kind, name);
    }
  }
  while (config.url_prefix.ends_with('/')) config.url_prefix.pop_back();
  if (!config.url_prefix.empty() && !config.url_prefix.starts_with('/'))
    api.reject("url_prefix", "it must start with /");
  return config;
}

CorsConfig read_cors(Settings& settings) {
  Options& options = settings.shared("cors");
  const std::string usual = "x-auth-token, x-openstack-request-id, openstack-api-version";
  return {.origins = options.list("allowed_origin"),
          .methods = split_list(upper(options.text("allow_methods", "GET, PUT, POST, DELETE, PATCH"))),
          .request_headers = split_list(lower(options.text("allow_headers", usual + ", content-type"))),
          .exposed_headers = options.list("expose_headers", usual),
          .credentials = options.flag("allow_credentials", true),
          .max_age_seconds = options.integer("max_age", {3600, 0})};
}

}  // namespace berth
