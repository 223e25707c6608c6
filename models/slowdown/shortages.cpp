#include "models/slowdown/shortages.h"

namespace berth {
namespace {

const Newcomer& nobody(bool measures_memory = false) {
  static const std::array<Newcomer, 2> kinds = [] {
    std::array<Newcomer, 2> made;
    made[1].measures_memory = true;
    return made;
  }();
  return kinds[measures_memory ? 1 : 0];
}

}  // namespace

float Shortages::added_cost(const NodeDemand& node, bool is_home) const {
  std::optional<Newcomer> known;
  if (is_home && newcomer_.guesses != BySupply<float>()) known.emplace(newcomer_).guesses = {};
  float added = 0;
  Shortage shortage;  // NOLINT(cppcoreguidelines-pro-type-member-init): a term fills it.
  for (const Term& term : registered_terms()) {
    if (!term.find_shortage(node, known ? *known : newcomer_, shortage)) continue;
    const float after = weighted_sum(shortage.cost, node.weights());
    const bool was_short = term.find_shortage(node, nobody(newcomer_.measures_memory), shortage);
    added += std::max(after - (was_short ? weighted_sum(shortage.cost, node.weights()) : 0), 0.0F);
  }
  return added;
}

const std::vector<Shortages::Found>& Shortages::find(const NodeDemand& node, const Newcomer& newcomer, OnNode& known) {
  if (std::exchange(known.node, &node) == &node) return known.found;
  known.found.clear();
  Shortage shortage;  // NOLINT(cppcoreguidelines-pro-type-member-init): a term fills it.
  for (const Term& term : registered_terms()) {
    if (!term.find_shortage(node, newcomer, shortage)) continue;
    std::ranges::transform(shortage.stretch, node.weights(), shortage.stretch.begin(), std::multiplies());
    known.found.push_back({&term, weighted_sum(shortage.cost, node.weights()), shortage.stretch});
  }
  return known.found;
}

void Shortages::add(SlowdownSum& sum, const NodeDemand& node, const DemandForecast* sufferer,
                    std::span<const Found> found) {
  // The far tail of a forecast is no reason to name a resource.
  constexpr float kLeastNamed = 5e-4F;
  static const DemandForecast kUnknownUse;
  for (const Found& each : found) {
    if (each.term->source == SlowdownSource::kDemand && sufferer == nullptr) continue;
    const float excess = each.term->excess(node, sufferer != nullptr ? *sufferer : kUnknownUse, each.stretch);
    if (excess >= kLeastNamed) sum.raise_shortage(each.term->source, excess);
  }
}

void Shortages::add_before(SlowdownSum& sum, const NodeDemand& node, const DemandForecast* sufferer) {
  add(sum, node, sufferer, find(node, nobody(), before_));
}

void Shortages::add_after(SlowdownSum& sum, const NodeDemand& node, const DemandForecast* sufferer) {
  add(sum, node, sufferer, find(node, newcomer_, after_));
}

float Shortages::excess_due_to(const NodeDemand& node, const Tenant& sufferer, const Tenant& neighbour) {
  float sum = 0;
  for (const Found& each : find(node, nobody(), before_)) {
    const float theirs = each.term->blame(node, neighbour);
    if (theirs > 0)
      sum += each.term->excess(node, *sufferer.forecast, each.stretch) * theirs /
             std::max(1 - each.term->blame(node, sufferer), theirs);
  }
  return sum;
}

float Shortages::cost_due_to(const NodeDemand& node, const Tenant& tenant) {
  float sum = 0;
  for (const Found& each : find(node, nobody(), before_)) sum += each.cost * each.term->blame(node, tenant);
  return sum;
}

}  // namespace berth
