// A plan for workloads that miss their QoE objective: each goes to a node that is predicted to meet it.
#pragma once

#include "service/planner/plan.h"

namespace berth {

struct Sufferer {
  Uuid workload;
  NodeId node = 0;
  float qoe = 0;  // As reported or predicted there.
};

// The worst off come first. Of the nodes that would do, each gets the chain's cheapest; if there is none, it stays.
Plan plan_rescues(const Fleet& fleet, const Chain& chain, std::span<const Sufferer> sufferers,
                  const PlanRequest& request);

}  // namespace berth
