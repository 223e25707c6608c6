// What the scheduler chose, and why. It refers to no fleet, so it can be kept.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "models/slowdown/model.h"
#include "service/scheduler/evaluation.h"

namespace berth {

// Empty if a node with no other provider holds them all, as its name then says it.
AmountsByProvider by_provider(const Fleet& fleet, std::span<const Allocation> allocations);

struct Decision {
  struct Option {
    std::string node;
    float cost = 0;
    std::vector<float> parts;  // As in ScoredNode.
  };
  struct Nearest {
    std::string node;
    std::string filter;
    std::string reason;
  };

  std::shared_ptr<const Chain> chain;
  std::string name;
  Uuid uuid;
  Symbol workload_class;
  std::vector<Option> options;  // The chosen node first; none if the workload was refused.
  Slowdown slowdown;
  AmountsByProvider providers;
  int considered = 0;
  std::vector<int> removed;  // As in Ranking.
  std::vector<std::string> notes;
  std::optional<Nearest> nearest;
  bool best_effort = false;
  bool is_fragmented = false;        // It was refused for lack of room, though enough is free in all.
  bool repeated = false;             // It had been placed already, and nothing was claimed now.
  std::vector<std::string> victims;  // If there are any, it is placed once they have gone.
  Timestamp expires_at = 0;          // Unless this time passes first.

  [[nodiscard]] bool is_refusal() const { return options.empty(); }
};

std::string_view funnel_step_name(const Decision& decision, std::size_t step);
std::string refusal_in_words(const Decision& decision);

}  // namespace berth
