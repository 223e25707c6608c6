// The rules that a layout can come to break after its workloads were placed. A chain without the filter has no such
// rule.
#pragma once

#include "models/qoe/forecast.h"
#include "models/slowdown/memory_limit.h"
#include "service/planner/relocation.h"

namespace berth {

// The chain's filters that keep a rule of their own, and read more than the node. Each resident must be lifted off its
// node to ask them.
Chain rules_of_residents(const Chain& chain);
// Empty if they would let the resident onto its node. It leaves the fleet as it was.
std::string why_turned_down(Fleet& fleet, const Chain& rules, const Cow<Consumer>& resident);

// How much of what the node holds beyond its capacity would go with the workload: 1 for each inventory wholly mended.
double share_of_overfill(const Node& node, const Consumer& consumer);
bool is_overfull(const Node& node);
inline constexpr std::string_view kPastItsMemory = "its node has more memory in use than it has physically";

// A hard group's members, by domain. Those on the move count where they are going.
std::vector<std::vector<Cow<Consumer>>> members_by_domain(const Fleet& fleet, const Group& group);

// Residents past their own max_slowdown or min_qoe. For one fleet, which must outlive it and not change meanwhile.
class LimitCheck {
 public:
  LimitCheck(const Fleet& fleet, const Chain& chain);

  // How far past; 0 if it is within.
  float overshoot(const Node& node, const Occupant& occupant);
  // How many are past, and how far in all.
  std::pair<std::int64_t, float> on(const Node& node);
  SlowdownModel& model() { return model_; }

 private:
  Workload nobody_;
  Question question_;
  SlowdownModel model_;
  std::optional<QoeForecast> qoe_;
  bool checks_slowdown_;
};

// A rule that is broken and that moving the workload could mend, in words; empty if there is none.
std::string broken_rule(const Fleet& fleet, const Chain& chain, const Consumer& consumer);

}  // namespace berth
