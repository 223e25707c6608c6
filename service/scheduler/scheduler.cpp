#include "service/scheduler/scheduler.h"

#include "base/text.h"
#include "models/slowdown/model.h"
#include "service/scheduler/fit.h"

namespace berth {

AmountsByProvider by_provider(const Fleet& fleet, std::span<const Allocation> allocations) {
  const auto is_elsewhere = [&](const Allocation& each) { return each.provider != allocations.front().provider; };
  if (std::ranges::none_of(allocations, is_elsewhere) &&
      fleet.tree_of(allocations.front().provider)->providers.size() == 1)
    return {};
  AmountsByProvider providers;
  for (const auto& [provider, resource, amount] : allocations)
    providers[fleet.provider(provider)->name].push_back({resource, amount});
  return providers;
}

Consumer new_consumer(const Workload& workload) {
  const auto given = Uuid::parse(workload.name);
  Consumer consumer{.uuid = given ? *given : Uuid::ordered(),
                    .name = given && given->text() == workload.name ? "" : workload.name,
                    .project = workload.project,
                    .workload_class = workload.workload_class,
                    .measured_levels = workload.measured_levels};
  consumer.set_constraints(workload.constraints);
  return consumer;
}

void check_group(const Fleet& fleet, const Workload& workload) {
  const auto& group = workload.constraints.group;
  if (!group) return;
  if (const auto first = fleet.group_members(group->name, 1); first.empty() || first[0]->constraints().group == group)
    return;
  for (const Consumer* member : fleet.group_members(group->name)) {
    const Group& theirs = *member->constraints().group;
    if (theirs == *group) return;
    if (member->display_name() == workload.name || member->constraints().stands_in_for) continue;
    fail(Fault::kConflict, "group: the members of {} have the policy {}, by {}{}.", quote(group->name),
         kPolicyNames[static_cast<std::size_t>(theirs.policy)],
         theirs.scope.empty() ? "node" : quote(theirs.scope.text()),
         theirs.max_per_domain != group->max_per_domain
             ? fmt::format(", with a max_per_domain of {}", theirs.max_per_domain)
             : "");
  }
}

std::optional<Decision> earlier_decision(const Fleet& fleet, const Chain& chain, const Workload& workload) {
  const Consumer* placed = workload.name.empty() ? nullptr : fleet.find_consumer(workload.name);
  if (placed == nullptr) return std::nullopt;
  Workload asked = placed->workload();
  asked.name = workload.name;
  asked.uuid = workload.uuid;
  asked.constraints.advertised.reset();
  asked.constraints.stopped = false;
  asked.measured_levels = workload.measured_levels;
  if (asked != workload) {
    throw Error(Fault::kConflict,
                fmt::format("name: {} is taken by a workload with another body.", quote(workload.name)),
                "berth.name_taken");
  }
  return Decision{.chain = chain.shared_from_this(),
                  .name = placed->display_name(),
                  .uuid = placed->uuid,
                  .workload_class = placed->workload_class,
                  .options = {{fleet.node(home_of(fleet, *placed)).root().name}},
                  .slowdown = predicted_slowdown(fleet, *placed, chain.indexes),
                  .repeated = true};
}

Decision describe(const Fleet& fleet, const Chain& chain, const Workload& workload, Ranking ranking) {
  Decision decision{.chain = chain.shared_from_this(),
                    .name = workload.name,
                    .workload_class = workload.workload_class,
                    .considered = ranking.considered,
                    .removed = std::move(ranking.removed),
                    .notes = std::move(ranking.notes),
                    .best_effort = ranking.best_effort};
  decision.options.reserve(ranking.best.size());
  // The scan read columns only. Asking for all the nodes first lets their waits for memory overlap.
  for (const auto& node : ranking.best) __builtin_prefetch(&fleet.node(node.id).root().name);
  for (auto& node : ranking.best) {
    decision.options.push_back({fleet.node(node.id).root().name, node.cost, std::move(node.parts)});
  }
  return decision;
}

NodeSet open_nodes(const Fleet& fleet) {
  NodeSet open;
  fleet.for_each_node([&](const Node& node) {
    if (node.is_open()) open.insert(node.id);
  });
  return open;
}

bool is_free_in_pieces(const Fleet& fleet, const Workload& workload) {
  return std::ranges::all_of(workload.resources, [&](const Amount& wanted) {
    double free = 0;
    float largest = 0;
    for (const auto& page : fleet.pages()) {
      const ResourceColumns& columns = page->resource(wanted.resource);
      for (std::size_t row = 0; row < kPageRows; ++row) {
        if (page->closed()[row]) continue;
        free += std::max(columns.room[row], 0);
        largest = std::max(largest, columns.capacity[row]);
      }
    }
    return std::min<double>(free, largest) >= static_cast<double>(wanted.amount);
  });
}

Decision refusal(const Fleet& fleet, const Chain& chain, const Workload& workload, const NodeSet* among) {
  Evaluation evaluation(fleet, chain, workload);
  Decision decision = describe(fleet, chain, workload, evaluation.rank({.among = among, .counts_all = true}));
  decision.options.clear();
  if (auto miss = evaluation.nearest_miss(among)) {
    decision.nearest = {fleet.node(miss->id).root().name, std::move(miss->filter), std::move(miss->reason)};
    const bool lacks_room = decision.nearest->filter == chain.keeper_of(Keeps::kCapacity) ||
                            decision.nearest->filter == Evaluation::kClaimCheck;
    decision.is_fragmented = lacks_room && among == nullptr && is_free_in_pieces(fleet, workload);
  }
  return decision;
}

void claim(Transaction& transaction, const Workload& workload, NodeId node, Decision& decision) {
  const Fleet& fleet = transaction.fleet();
  Consumer consumer = new_consumer(workload);
  consumer.allocations = fit(fleet, fleet.node(node), workload, *decision.chain);
  if (consumer.allocations.empty())
    fail(Fault::kConflict, "{} no longer has room.", quote(fleet.node(node).root().name));
  decision.uuid = consumer.uuid;
  decision.name = consumer.display_name();
  transaction.write_consumer(std::move(consumer));
  decision.slowdown = predicted_slowdown(fleet, *fleet.consumer(decision.uuid), decision.chain->indexes);
}

}  // namespace berth
