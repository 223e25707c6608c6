#include "service/capacity/failover_report.h"

#include "base/clock.h"
#include "base/text.h"
#include "models/capacity/failover.h"
#include "service/scheduler/packing.h"
#include "service/scheduler/scheduler.h"

namespace berth {
namespace {

constexpr std::size_t kEvacuationPackingWork = 40'000;

bool is_known_to_model(const Chain::FilterStep* step) { return is_a_matter_of_counting(*step->filter); }

// Whether amounts and the common rules are not the whole story in this fleet.
bool needs_chain(const Fleet& fleet, const Chain& chain) {
  const auto has_trees = [](const Cow<NodePage>& page) { return page->irregular().any(); };
  const Workload nobody;
  return !fleet.sharing_providers().empty() || std::ranges::any_of(fleet.pages(), has_trees) ||
         !std::ranges::all_of(Evaluation(fleet, chain, nobody, false).active_filters(), is_known_to_model);
}

// Each goes where the model put it, or else where the chain would. Failing that, the search of a batch has its turn.
std::vector<const Consumer*> stranded_by_chain(Fleet fleet, const Chain& chain, std::span<const NodeId> failed,
                                               const Failover::Evacuation& way, const NodeSet& everywhere) {
  std::vector<Workload> workloads;
  for (const auto& landing : way.landings) {
    workloads.push_back(moving_workload(fleet, *landing.evacuee->consumer, false));
    fleet.apply(DropConsumer{workloads.back().uuid});
  }
  for (const Consumer* consumer : way.stranded) fleet.apply(DropConsumer{consumer->uuid});
  NodeSet others = everywhere;
  for (const NodeId node : failed) others.erase(node);
  std::vector<const Workload*> items;
  for (const Workload& workload : workloads) items.push_back(&workload);
  const Draft empty(std::move(fleet), chain, items, &others);
  Draft draft = empty;
  std::vector<const Consumer*> stranded;
  for (std::size_t item = 0; item < items.size(); ++item) {
    if (draft.admitted_cost(item, way.landings[item].node)) {
      draft.place(item, way.landings[item].node);
    } else if (const Ranking ranking = draft.rank(item, 1, false); !ranking.best.empty()) {
      draft.place(item, ranking.best[0].id);
    } else {
      stranded.push_back(way.landings[item].evacuee->consumer);
    }
  }
  if (!stranded.empty() && pack(empty, kEvacuationPackingWork)) stranded.clear();
  return stranded;
}

}  // namespace

Symbol failure_scope(const Fleet& fleet, std::string_view text, std::string_view field) {
  if (text == "node") return {};
  Symbol scope(text);
  bool is_known = text == "zone";
  fleet.for_each_node([&](const Node& node) { is_known = is_known || !node.root().label(scope).empty(); });
  if (!is_known) invalid("{}: {} is neither node, zone nor a label that any node has.", field, quote(text));
  return scope;
}

std::vector<Symbol> failover_scopes(const Chain& chain) {
  std::vector<Symbol> scopes;
  for (const auto& step : chain.filters) {
    if (const auto* keeper = dynamic_cast<const FailoverKeeper*>(step.filter.get())) scopes.push_back(keeper->scope());
  }
  return scopes;
}

FailoverReport report_failover(const Fleet& fleet, const Chain& chain, const Symbol& scope, double seconds,
                               const std::set<std::string>* only) {
  const Stopwatch watch;
  const Chain rules = chain.reading_at_most(Reads::kGroup);
  const bool asks_chain = needs_chain(fleet, rules);
  const NodeSet open = open_nodes(fleet);
  Failover model(fleet, scope, chain.node_filters);
  FailoverReport report{.domains = model.domain_count()};
  for (std::size_t domain = 0; domain < model.domain_count(); ++domain) {
    if (only != nullptr && !only->contains(model.name_of(domain))) continue;
    const Failover::Evacuation way =
        model.evacuate(domain, watch.seconds() < seconds ? Failover::Effort::kFewestLeft : Failover::Effort::kQuickest);
    std::vector<const Consumer*> stranded = way.stranded;
    if (asks_chain && !way.landings.empty() && watch.seconds() < seconds) {
      std::ranges::copy(stranded_by_chain(fleet, rules, model.nodes_of(domain), way, open),
                        std::back_inserter(stranded));
    } else if (asks_chain && !way.landings.empty() && stranded.empty()) {
      ++report.unchecked;
    }
    if (stranded.empty()) continue;
    auto& uncovered =
        report.uncovered.emplace_back(FailoverReport::Uncovered{model.name_of(domain), {}, way.is_certain});
    for (const Consumer* consumer : stranded) uncovered.stranded.push_back(consumer->display_name());
    std::ranges::sort(uncovered.stranded);
  }
  std::ranges::sort(report.uncovered, {}, &FailoverReport::Uncovered::domain);
  return report;
}

}  // namespace berth
