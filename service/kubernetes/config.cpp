#include "service/kubernetes/config.h"

namespace berth {

KubernetesConfig read_kubernetes(Options& options) {
  const KubernetesConfig defaults;
  KubernetesConfig config{
      .source = {.kubeconfig = options.text("kubeconfig"),
                 .context = options.text("context"),
                 .url = options.text("url"),
                 .token_file = options.text("token_file"),
                 .ca_file = options.text("ca_file"),
                 .in_cluster = options.flag("in_cluster", false)},
      .keep_unknown_nodes = options.choice("unknown_nodes", {"keep", "reject"}) == "keep",
      .score_span = options.number("score_span", {defaults.score_span, 1e-6, 1e9}),
      .evict = options.flag("evict", defaults.evict),
      .plan_lifetime_seconds = options.number("plan_lifetime", {defaults.plan_lifetime_seconds, 1, 86'400})};
  const ClusterSource& source = config.source;
  constexpr std::string_view kOneWay = "give only one of kubeconfig, url and in_cluster";
  if (!source.kubeconfig.empty() && !source.url.empty()) options.reject("url", kOneWay);
  if (source.in_cluster && (!source.kubeconfig.empty() || !source.url.empty())) options.reject("in_cluster", kOneWay);
  if (!source.context.empty() && source.kubeconfig.empty()) options.reject("context", "it needs a kubeconfig");
  for (const auto* key : {"token_file", "ca_file"}) {
    if (!options.text(key).empty() && source.url.empty()) options.reject(key, "it needs a url");
  }
  if (config.evict && !source.is_set()) options.reject("evict", "it needs a kubeconfig, a url or in_cluster");
  return config;
}

}  // namespace berth
