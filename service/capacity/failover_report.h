// Which failures the fleet could not absorb, by all the rules of a chain.
#pragma once

#include <set>

#include "service/scheduler/chain.h"

namespace berth {

// Whether amounts, groups and what each node is tell all that the filter would.
inline bool is_a_matter_of_counting(const Filter& filter) {
  return filter.keeps() == Keeps::kCapacity || filter.keeps() == Keeps::kGroups || filter.reads() == Reads::kNode;
}

struct FailoverReport {
  struct Uncovered {
    std::string domain;
    std::vector<std::string> stranded;
    bool is_certain = true;  // If not, a longer search might find a way.
  };

  std::vector<Uncovered> uncovered;  // By name.
  std::size_t domains = 0;
  std::size_t unchecked = 0;  // They pack by amounts, but time ran out before the chain's other filters were asked.

  [[nodiscard]] std::set<std::string> uncovered_names() const {
    std::set<std::string> names;
    for (const Uncovered& each : uncovered) names.insert(each.domain);
    return names;
  }
};

// Reads "node" as the empty scope. Throws Error, naming the field, for a label that no node has.
Symbol failure_scope(const Fleet& fleet, std::string_view text, std::string_view field);

// The scopes for which the chain's own filters keep failover.
std::vector<Symbol> failover_scopes(const Chain& chain);

// With `only`, it looks at the domains of those names alone.
FailoverReport report_failover(const Fleet& fleet, const Chain& chain, const Symbol& scope, double seconds,
                               const std::set<std::string>* only = nullptr);

}  // namespace berth
