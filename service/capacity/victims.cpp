#include "service/capacity/victims.h"

#include <map>

#include "service/capacity/preemption.h"
#include "service/scheduler/evaluation.h"
#include "service/scheduler/scheduler.h"

namespace berth {
namespace {

using Victims = std::vector<const Consumer*>;
using Suffices = std::function<bool(const Victims&)>;

// Sets that are tried on one node: by amounts alone, and with the chain.
constexpr std::int64_t kSetsByAmounts = 2000;
constexpr std::int64_t kSetsByChain = 300;
// Once there is a way, this many more nodes are asked of the chain.
constexpr std::int64_t kFurtherNodesAsked = 32;

std::int64_t amount_held(const Consumer& consumer, const Symbol& resource) {
  std::int64_t sum = 0;
  for (const Allocation& held : consumer.allocations) sum += held.resource == resource ? held.amount : 0;
  return sum;
}

// The less, the better.
using Merit = std::tuple<std::size_t, std::int64_t, std::int64_t, std::int64_t, std::int64_t>;
Merit merit_of(const Victims& victims) {
  Merit merit{victims.size(), INT64_MIN, 0, 0, 0};
  auto& [count, highest, sum, memory, vcpus] = merit;
  for (const Consumer* victim : victims) {
    highest = std::max(highest, victim->constraints().priority);
    sum += victim->constraints().priority;
    memory += amount_held(*victim, kMemoryMb);
    vcpus += amount_held(*victim, kVcpu);
  }
  return merit;
}

// It spares whom it can, the smallest first, and then tries the sets of up to that size within its budget.
class SetSearch {
 public:
  SetSearch(Victims candidates, const Suffices& suffices, std::int64_t budget)
      : candidates_(std::move(candidates)), suffices_(&suffices), budget_(budget) {}

  std::optional<Victims> run() {
    if (!(*suffices_)(candidates_)) return std::nullopt;
    best_ = candidates_;
    std::ranges::stable_sort(candidates_, {}, [](const Consumer* each) {
      return std::tuple(amount_held(*each, kMemoryMb), amount_held(*each, kVcpu), -each->constraints().priority);
    });
    for (const Consumer* spared : candidates_) {
      Victims fewer = best_;
      std::erase(fewer, spared);
      if (!fewer.empty() && (*suffices_)(fewer)) best_ = std::move(fewer);
    }
    std::ranges::reverse(candidates_);
    std::ranges::stable_sort(candidates_, {}, [](const Consumer* each) { return each->constraints().priority; });
    for (std::size_t size = 1; size <= best_.size() && budget_ > 0; ++size) extend(0, size);
    return best_;
  }

 private:
  void extend(std::size_t first, std::size_t size) {
    if (chosen_.size() == size) {
      --budget_;
      if (merit_of(chosen_) < merit_of(best_) && (*suffices_)(chosen_)) best_ = chosen_;
      return;
    }
    for (std::size_t at = first; at + size <= candidates_.size() + chosen_.size() && budget_ > 0; ++at) {
      chosen_.push_back(candidates_[at]);
      extend(at + 1, size);
      chosen_.pop_back();
    }
  }

  Victims candidates_;
  const Suffices* suffices_;
  std::int64_t budget_;
  Victims chosen_;
  Victims best_;
};

Victims possible_victims(const Fleet& fleet, const Node& node, const Workload& workload) {
  Victims found;
  node.consumers.for_each([&](const Uuid& uuid, const Cow<Consumer>& consumer) {
    const Constraints& rules = consumer->constraints();
    // A reservation would take its workload's room back.
    if (rules.preemptible && rules.priority < workload.constraints.priority && !consumer->move &&
        !rules.stands_in_for && rules.reservation.empty() && !is_promised(fleet, uuid) &&
        home_of(fleet, *consumer) == node.id)
      found.push_back(consumer.get());
  });
  return found;
}

Suffices by_amounts(const Fleet& fleet, const Node& node, const Workload& workload) {
  std::vector<Amount> lacking;
  for (auto [resource, amount] : workload.resources) {
    for (const auto& provider : node.providers) {
      if (const Inventory* inventory = provider->inventory(resource)) amount -= inventory->free();
    }
    if (amount > 0 && !fleet.is_shared(resource)) lacking.push_back({resource, amount});
  }
  return [lacking](const Victims& victims) {
    return std::ranges::all_of(lacking, [&](Amount wanted) {
      for (const Consumer* victim : victims) wanted.amount -= amount_held(*victim, wanted.resource);
      return wanted.amount <= 0;
    });
  };
}

}  // namespace

// Amounts give each node's best possible set. The chain is asked about the nodes in that order, until none could win.
std::optional<Eviction> choose_victims(const Fleet& fleet, const Chain& chain, const Workload& workload,
                                       const NodeSet& among) {
  const Chain fixed = chain.reading_at_most(Reads::kNode);
  std::multimap<Merit, Eviction> hopes;
  Evaluation(fleet, fixed, workload).passing(among).for_each([&](NodeId id) {
    if (!fleet.node(id).is_open()) return;
    Victims candidates = possible_victims(fleet, fleet.node(id), workload);
    if (candidates.empty()) return;
    const Suffices suffices = by_amounts(fleet, fleet.node(id), workload);
    // In a large fleet, nodes that are far down the list get less of a search.
    const std::int64_t budget = hopes.size() < kPageRows ? kSetsByAmounts : std::ssize(candidates);
    if (auto victims = SetSearch(std::move(candidates), suffices, budget).run())
      hopes.emplace(merit_of(*victims), Eviction{id, *victims});
  });
  std::optional<Eviction> best;
  std::int64_t further = kFurtherNodesAsked;
  for (const auto& [merit, hope] : hopes) {
    if (best && (merit >= merit_of(best->victims) || --further < 0)) break;
    const Suffices admits = [&, node = hope.node](const Victims& victims) {
      Fleet without = fleet;
      for (const Consumer* victim : victims) without.apply(DropConsumer{victim->uuid});
      return Evaluation(without, chain, workload).admits(node);
    };
    const auto victims =
        admits(hope.victims)
            ? hope.victims
            : SetSearch(possible_victims(fleet, fleet.node(hope.node), workload), admits, kSetsByChain).run();
    if (victims && (!best || merit_of(*victims) < merit_of(best->victims))) best = {hope.node, *victims};
  }
  return best;
}

}  // namespace berth
