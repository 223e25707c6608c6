#include "models/capacity/node_rules.h"

#include <boost/container_hash/hash.hpp>

#include "base/text.h"
#include "models/capacity/kept.h"

namespace berth {
namespace {

const DegradationIndexes kIndexesForNodeFilters;

bool could_serve(const Fleet& fleet, const Node& node, const Workload& workload, const RequestGroup& group) {
  const auto is_member = [&](const auto& provider) { return group.aggregates.has_required(provider->aggregates); };
  if (group.suffix.empty())
    return !group.aggregates.forbids(node.root().aggregates) && std::ranges::any_of(node.providers, is_member);
  const auto serves = [&](const Provider& provider) {
    return group.aggregates.is_met_by(provider.aggregates) && group.traits.is_met_by(provider.traits);
  };
  const bool may_be_pooled =
      std::ranges::any_of(group.resources, [&](const Amount& each) { return fleet.is_shared(each.resource); });
  if (may_be_pooled && (!workload.kept || !workload.kept->pooled.empty())) return true;
  return std::ranges::any_of(node.providers, [&](const auto& provider) { return serves(*provider); });
}

Filtering keep_request_groups(const Fleet& fleet, const Workload& workload) {
  const auto& groups = workload.constraints.tree.groups;
  if (std::ranges::all_of(groups, [](const auto& each) { return each.aggregates.empty() && each.traits.empty(); }))
    return {};
  const auto first_unserved = [&](const Node& node) {
    return std::ranges::find_if(groups, [&](const auto& each) { return !could_serve(fleet, node, workload, each); });
  };
  return node_by_node([=, &groups](const Node& node) { return first_unserved(node) != groups.end() ? 1.0F : 0.0F; },
                      [=](const Node& node) {
                        const std::string& suffix = first_unserved(node)->suffix;
                        return suffix.empty() ? "is not in the aggregates that its member_of allows"
                                              : "has no provider that suits its request group " + quote(suffix);
                      });
}

std::vector<Filtering> rules_for(const Question& question) {
  std::vector<Filtering> rules{keep_request_groups(question.fleet, question.workload)};
  for (const auto& filter : question.node_filters) rules.push_back(filter->prepare(question));
  std::erase_if(rules, [](const Filtering& rule) { return !rule.miss || rule.best_effort; });
  return rules;
}

}  // namespace

const NodeRules::Allowed* NodeRules::allowed(const Workload& workload) {
  const Question question{fleet_, workload, kIndexesForNodeFilters, false, {}, {}, filters_};
  std::vector<Filtering> rules = rules_for(question);
  if (Filtering pools = keep_what_it_has(fleet_, workload); pools.miss) rules.push_back(std::move(pools));
  if (rules.empty()) return nullptr;
  Allowed found;
  for (const auto& page : fleet_.pages()) {
    Mask open = page->present();
    for (const Filtering& rule : rules) {
      Column<float> miss{};
      rule.miss(*page, open, miss);
      close_missed(open, miss);
    }
    RowSet& rows = found.pages.emplace_back();
    for (std::size_t row = 0; row < kPageRows; ++row) rows[row] = open[row] != 0;
  }
  const auto known = std::ranges::find(sets_, found);
  return known != sets_.end() ? &*known : &sets_.emplace_back(std::move(found));
}

bool NodeRules::are_alike(const Consumer& a, const Consumer& b) const {
  const auto is_same = [&](const Allocation& own, const Allocation& other) {
    return own.resource == other.resource && own.amount == other.amount &&
           (own.provider == other.provider || !(is_pooled(fleet_, a, own) || is_pooled(fleet_, b, other)));
  };
  return a.project == b.project && a.workload_class == b.workload_class && a.constraints() == b.constraints() &&
         std::ranges::equal(a.allocations, b.allocations, is_same);
}

const NodeRules::Allowed* NodeRules::allowed(const Cow<Consumer>& resident) {
  const Constraints& rules = resident->constraints();
  std::size_t key = rules.group ? std::hash<std::string>()(rules.group->name) : 0;
  for (const Symbol* name : {&resident->project, &resident->workload_class, &rules.zone})
    boost::hash_combine(key, name->id());
  for (const Label& property : rules.properties) boost::hash_combine(key, property.value.id());
  for (const Allocation& held : resident->allocations) {
    boost::hash_combine(key, held.amount);
    if (is_pooled(fleet_, *resident, held)) boost::hash_combine(key, held.provider.low);
  }
  for (auto [each, end] = examples_.equal_range(key); each != end; ++each) {
    if (are_alike(*each->second.first, *resident)) return each->second.second;
  }
  const Allowed* found = allowed(moving_workload(fleet_, *resident, false));
  examples_.emplace(key, std::pair(resident, found));
  return found;
}

std::string NodeRules::misplacement(const Consumer& resident, const Node& node) const {
  Workload workload = moving_workload(fleet_, resident, false);
  // Nova forbids this trait to every request, and closing a node does not ask for it to be emptied.
  std::erase(workload.constraints.forbidden, kDisabledTrait);
  const Question question{fleet_, workload, kIndexesForNodeFilters, false, node.id, {}, filters_};
  Mask open{};
  open[node.id % kPageRows] = 1;
  for (const Filtering& rule : rules_for(question)) {
    Column<float> miss{};
    rule.miss(fleet_.page_of(node.id), open, miss);
    if (miss[node.id % kPageRows] > 0) return "its node " + (rule.reason ? rule.reason(node) : "fails a filter");
  }
  return {};
}

}  // namespace berth
