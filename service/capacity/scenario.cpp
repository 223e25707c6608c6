#include "service/capacity/scenario.h"

#include "base/clock.h"
#include "service/ledger/transaction.h"
#include "service/scheduler/packing.h"

namespace berth {
namespace {

constexpr std::size_t kRehomingPackingWork = 40'000;

// Every size grows in proportion. A copy keeps its original's demand and needs, but not its group, which is as large as
// its owner made it.
std::vector<Workload> copies_for_growth(Fleet& fleet, double growth) {
  std::vector<Workload> copies;
  if (growth == 1) return copies;
  std::vector<std::tuple<std::int64_t, std::int64_t, const Consumer*>> by_size;
  fleet.consumers().for_each([&](const Uuid& /*uuid*/, const Cow<Consumer>& consumer) {
    if (consumer->constraints().stands_in_for) return;
    auto& [memory, cpus, own] = by_size.emplace_back(0, 0, consumer.get());
    for (const Allocation& each : consumer->allocations) {
      memory += each.resource == kMemoryMb ? each.amount : 0;
      cpus += cpus_in(each.resource, each.amount);
    }
  });
  std::ranges::stable_sort(by_size, std::greater(),
                           [](const auto& each) { return std::pair(std::get<0>(each), std::get<1>(each)); });
  for (double owed = 0.5; const auto& [memory, cpus, original] : by_size) {
    for (owed += growth - 1; owed >= 1; --owed) {
      Workload& copy = copies.emplace_back(original->workload());
      copy.name = "a copy of " + original->display_name();
      copy.uuid = Uuid::ordered();
      copy.constraints.group.reset();
      copy.constraints.reservation = {};
      if (const auto* forecast = fleet.forecasts().find(original->uuid)) fleet.set_forecast(copy.uuid, *forecast);
    }
  }
  return copies;
}

// They are closed, and keep nothing that a chain without resource_fit could use either.
void take_out(Fleet& fleet, const Chain& chain, NodeId id, std::vector<Workload>* residents) {
  const Node node = fleet.node(id);
  node.consumers.for_each([&](const Uuid& uuid, const Cow<Consumer>& consumer) {
    if (residents == nullptr || home_of(fleet, *consumer) != id) return;
    if (!consumer->constraints().stands_in_for) residents->push_back(chain.moving(fleet, *consumer));
    fleet.apply(DropConsumer{uuid});
  });
  for (const auto& provider : node.providers) {
    Provider closed = *provider;
    closed.traits.push_back(kDisabledTrait);
    for (Inventory& inventory : closed.inventories) inventory.reserved = inventory.total;
    fleet.apply(PutProvider{Cow(std::move(closed))});
  }
}

// Each where the chain would put it, the largest first. If that strands some, the search of a batch has its turn.
Rehoming rehome(Fleet& fleet, const Chain& chain, const std::vector<Workload>& homeless, const Deadline& deadline) {
  std::vector<const Workload*> items;
  for (const Workload& workload : homeless) items.push_back(&workload);
  std::ranges::stable_sort(items, std::greater(), [](const Workload* each) { return each->amount(kMemoryMb); });
  const Draft empty(fleet, chain, items);
  Draft draft = empty;
  Rehoming rehoming;
  for (std::size_t item = 0; item < items.size(); ++item) {
    if (deadline.has_passed()) return {std::move(rehoming.stranded), items.size() - item};
    const Ranking ranking = draft.rank(item, 1, false);
    const Workload& workload = *items[item];
    ranking.best.empty() ? rehoming.stranded.push_back(workload.name.empty() ? workload.uuid.text() : workload.name)
                         : draft.place(item, ranking.best[0].id);
  }
  const auto packed =
      rehoming.stranded.empty() ? std::optional(std::move(draft)) : pack(empty, kRehomingPackingWork, deadline);
  if (!packed) return rehoming;
  fleet = packed->fleet();
  return {};
}

}  // namespace

Rehoming play_out(Fleet& fleet, const Chain& chain, const Scenario& scenario, double seconds) {
  const Deadline deadline(seconds);
  std::vector<Workload> homeless = copies_for_growth(fleet, scenario.growth);
  for (const NodeId node : scenario.without) take_out(fleet, chain, node, scenario.rehomes ? &homeless : nullptr);
  std::vector<Change> discarded;
  Transaction on_paper(fleet, discarded, unix_time());
  for (const Provider& node : scenario.added) on_paper.put_provider(node);
  return rehome(fleet, chain, homeless, deadline);
}

}  // namespace berth
