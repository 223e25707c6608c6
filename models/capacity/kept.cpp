#include "models/capacity/kept.h"

#include "base/text.h"

namespace berth {
namespace {

std::span<const Allocation> held_at_home(const Consumer& consumer) {
  return consumer.move ? consumer.move->source : consumer.allocations;
}

bool reaches(const Node& node, const Provider& pool) {
  return std::ranges::any_of(node.providers, [&](const auto& provider) {
    return provider->uuid == pool.uuid || overlap(provider->aggregates, pool.aggregates);
  });
}

std::vector<Symbol> cpu_traits_of(const Node& node) {
  std::vector<Symbol> traits;
  for (const auto& provider : node.providers) {
    std::ranges::copy_if(provider->traits, std::back_inserter(traits),
                         [](const Symbol& trait) { return trait.text().starts_with("HW_CPU_"); });
  }
  return traits;
}

std::string what_it_would_lose(const Fleet& fleet, const Kept& kept, const Node& node) {
  std::vector<std::string> lacking;
  for (const Symbol& trait : kept.cpu_traits) {
    if (!node.has_in_tree(trait)) lacking.emplace_back(trait.text());
  }
  std::vector<std::string> reasons;
  if (!lacking.empty()) reasons.push_back(fmt::format("lacks {}, which the workload's present CPU has", join(lacking)));
  for (const Allocation& held : kept.pooled) {
    if (const Provider& pool = *fleet.provider(held.provider); !reaches(node, pool))
      reasons.push_back(fmt::format("does not share {}, which holds its {}", quote(pool.name), held.resource.text()));
  }
  for (const auto& [root, why] : kept.barred) {
    if (root == node.root().uuid) reasons.push_back(why);
  }
  return join(reasons, "; ");
}

}  // namespace

bool is_pooled(const Fleet& fleet, const Consumer& consumer, const Allocation& allocation) {
  const auto is_on_pool = [&](const Allocation& each) {
    return fleet.sharing_providers().find(each.provider) != nullptr && each.resource != kMemoryMb &&
           cpus_in(each.resource, each.amount) == 0;
  };
  // A consumer that holds nothing else, such as a volume, has the pool for its node.
  return is_on_pool(allocation) && !std::ranges::all_of(consumer.allocations, is_on_pool);
}

bool migrates_live(const Fleet& fleet, const Consumer& consumer) {
  return !consumer.constraints().stopped && !fleet.node(home_of(fleet, consumer)).is_down();
}

std::int64_t local_disk_mb(const Fleet& fleet, const Consumer& consumer) {
  std::int64_t sum = 0;
  for (const Allocation& held : held_at_home(consumer))
    sum += held.resource == kDiskGb && !is_pooled(fleet, consumer, held) ? 1024 * held.amount : 0;
  return sum;
}

std::int64_t copied_mb(const Fleet& fleet, const Consumer& consumer) {
  std::int64_t sum = local_disk_mb(fleet, consumer);
  for (const Allocation& held : held_at_home(consumer))
    sum += held.resource == kMemoryMb && !consumer.constraints().stopped ? held.amount : 0;
  return sum;
}

Workload moving_workload(const Fleet& fleet, const Consumer& consumer, bool keeps_cpu_traits) {
  Workload workload = consumer.workload();
  Kept& kept = workload.kept.emplace();
  if (keeps_cpu_traits && migrates_live(fleet, consumer))
    kept.cpu_traits = cpu_traits_of(fleet.node(home_of(fleet, consumer)));
  std::map<Uuid, std::vector<Allocation>> local;
  for (const Allocation& held : held_at_home(consumer)) {
    if (!is_pooled(fleet, consumer, held)) {
      local[held.provider].push_back(held);
      continue;
    }
    kept.pooled.push_back(held);
    // A trait that its pool has comes along with the pool.
    std::erase_if(workload.constraints.required,
                  [&](const Symbol& trait) { return fleet.provider(held.provider)->has_trait(trait); });
  }
  for (const auto& [provider, held] : local) kept.parts.push_back(sum_by_resource(held));
  return workload;
}

Filtering keep_what_it_has(const Fleet& fleet, const Workload& workload) {
  if (!workload.kept) return {};
  const Kept& kept = *workload.kept;
  if (kept.cpu_traits.empty() && kept.pooled.empty() && kept.barred.empty()) return {};
  const auto miss = [&fleet, &kept](const NodePage& page, const Mask& open, Column<float>& out) {
    const auto turn_down = [&](const RowSet& doubtful, const auto& passes) {
      for_each_row(doubtful, [&](std::size_t row) {
        if (open[row] != 0 && !(page.irregular()[row] && passes(*page.node(row)))) out[row] = 1;
      });
    };
    RowSet with_all = ~RowSet();
    for (const Symbol& trait : kept.cpu_traits) with_all &= page.with_trait(trait);
    turn_down(~with_all, [&](const Node& node) {
      return std::ranges::all_of(kept.cpu_traits, [&](const Symbol& trait) { return node.has_in_tree(trait); });
    });
    for (const Allocation& held : kept.pooled) {
      const Provider& pool = *fleet.provider(held.provider);
      RowSet sharers;
      for (const auto& [aggregate, members] : page.aggregates()) {
        if (std::ranges::count(pool.aggregates, aggregate) > 0) sharers |= members;
      }
      turn_down(~sharers, [&](const Node& node) { return reaches(node, pool); });
    }
    for (const auto& [root, why] : kept.barred) {
      if (const Node* node = fleet.tree_of(root);
          node != nullptr && node->id / kPageRows == page.first_id() / kPageRows)
        out[node->id % kPageRows] = 1;
    }
  };
  return {miss, [&fleet, &kept](const Node& node) { return what_it_would_lose(fleet, kept, node); }};
}

}  // namespace berth
