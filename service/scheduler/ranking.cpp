#include "service/scheduler/ranking.h"

#include <set>
#include <unordered_map>

#include "service/scheduler/scheduler.h"

namespace berth {

OfferRanking rank_offer(Fleet fleet, const Chain& chain, Workload workload, std::span<const std::string> offered) {
  const Consumer* running = workload.name.empty() ? nullptr : fleet.find_consumer(workload.name);
  const bool arriving = running == nullptr;
  if (!arriving) {
    workload.uuid = running->uuid;
    if (Workload moving = chain.moving(fleet, *running); moving.resources == workload.resources)
      workload.kept = std::move(moving.kept);
    fleet.apply(DropConsumer{workload.uuid});
  }

  NodeSet among;
  std::unordered_map<NodeId, const std::string*> spellings;
  std::set<std::string> unknown;
  for (const auto& name : offered) {
    const Node* node = fleet.find_node(name);
    if (node == nullptr) {
      unknown.insert(name);
    } else if (spellings.emplace(node->id, &name).second) {
      among.insert(node->id);
    }
  }
  Evaluation evaluation(fleet, chain, workload, arriving);
  const Ranking ranking =
      evaluation.rank({.top = spellings.size() + 1, .among = &among, .with_parts = true, .counts_all = true});
  OfferRanking result{describe(fleet, chain, workload, ranking), {}, {unknown.begin(), unknown.end()}};
  for (std::size_t at = 0; at < ranking.best.size(); ++at) {
    result.decision.options[at].node = *spellings.extract(ranking.best[at].id).mapped();
  }
  for (std::size_t page = 0; page < fleet.pages().size() && !spellings.empty(); ++page) {
    if (among.rows(page) == nullptr) continue;
    for (const auto& miss : evaluation.misses(*fleet.pages()[page], *among.rows(page))) {
      const auto spelling = spellings.find(miss.id);
      if (spelling != spellings.end())
        result.rejected.emplace_back(*spelling->second, miss.filter + ": " + miss.reason);
    }
  }
  return result;
}

}  // namespace berth
