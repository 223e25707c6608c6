#pragma once

#include <string>

#include "base/options.h"

namespace berth {

// How to reach the API server. With none of `kubeconfig`, `url` and `in_cluster`, berth contacts nothing.
struct ClusterSource {
  std::string kubeconfig;
  std::string context;  // Empty: the kubeconfig's current one.
  std::string url;
  std::string token_file;
  std::string ca_file;
  bool in_cluster = false;

  [[nodiscard]] bool is_set() const { return !kubeconfig.empty() || !url.empty() || in_cluster; }
  bool operator==(const ClusterSource&) const = default;
};

struct KubernetesConfig {
  ClusterSource source;
  bool keep_unknown_nodes = true;
  double score_span = 0.1;  // The least difference in cost that spans all of the scores.
  bool evict = false;
  double plan_lifetime_seconds = 300;  // For how long a rescue is tried, and its replacement steered.
};

KubernetesConfig read_kubernetes(Options& options);

}  // namespace berth
