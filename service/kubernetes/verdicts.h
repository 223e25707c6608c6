// What berth makes of the nodes that kube-scheduler offers for a pod.
#pragma once

#include <map>

#include "service/kubernetes/config.h"
#include "service/kubernetes/objects.h"
#include "service/scheduler/chain.h"

namespace berth::kubernetes {

struct Verdict {
  std::string refusal;         // Empty if the node is kept.
  bool is_final = false;       // Preempting other pods would not lift the refusal.
  std::optional<double> cost;  // Nothing if it is refused, or if berth cannot judge it.
  int score = 0;               // From 0 to 10.
};
using Verdicts = std::map<std::string, Verdict>;

// One for each of `offered`.
Verdicts judge_nodes(Fleet fleet, const Chain& chain, const KubernetesConfig& config, const Pod& pod,
                     std::span<const std::string> offered, Timestamp now);

}  // namespace berth::kubernetes
