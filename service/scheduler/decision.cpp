#include "service/scheduler/decision.h"

#include "base/text.h"

namespace berth {

std::string_view funnel_step_name(const Decision& decision, std::size_t step) {
  const auto& filters = decision.chain->filters;
  return step < filters.size() ? filters[step].name : Evaluation::kClaimCheck;
}

std::string refusal_in_words(const Decision& decision) {
  const std::string subject = decision.name.empty() ? "the workload" : quote(decision.name);
  if (!decision.nearest) return fmt::format("No valid host for {}: there are no nodes.", subject);
  std::vector<std::string> steps;
  for (std::size_t step = 0; step < decision.removed.size(); ++step) {
    if (decision.removed[step] > 0)
      steps.push_back(fmt::format("{} removed {}", funnel_step_name(decision, step), decision.removed[step]));
  }
  return fmt::format(
      "No valid host for {}: of {} nodes, {}. The nearest miss, {}, {}.{}", subject, decision.considered, join(steps),
      quote(decision.nearest->node), decision.nearest->reason,
      decision.is_fragmented ? " Enough is free in all, so a plan with the goal defragment may make room." : "");
}

}  // namespace berth
