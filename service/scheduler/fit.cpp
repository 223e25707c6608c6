#include "service/scheduler/fit.h"

#include <ranges>
#include <set>

#include "models/ts_dtw/vm_choice.h"

namespace berth {
namespace {

constexpr std::size_t kFittingWork = 20'000'000;

bool is_cpu(const Symbol& resource) { return cpus_in(resource, 1) > 0; }

bool lists(std::span<const Amount> amounts, const Symbol& resource) {
  return std::ranges::find(amounts, resource, &Amount::resource) != amounts.end();
}

std::vector<Symbol> split_classes(const Workload& workload) {
  std::vector<Symbol> split;
  if (!workload.kept || workload.kept->parts.size() < 2) return split;
  for (const Amount& wanted : workload.resources) {
    if (std::ranges::count_if(workload.kept->parts, [&](const auto& part) { return lists(part, wanted.resource); }) > 1)
      split.push_back(wanted.resource);
  }
  return split;
}

// A group that asks only for what stays on a pool needs no provider any more.
std::vector<RequestGroup> without_pooled(const std::vector<RequestGroup>& groups, std::span<const Amount> pooled) {
  std::vector<RequestGroup> left;
  for (RequestGroup group : groups) {
    const auto taken = std::erase_if(group.resources, [&](const Amount& each) { return lists(pooled, each.resource); });
    if (taken == 0 || !group.resources.empty()) left.push_back(std::move(group));
  }
  return left;
}

}  // namespace

std::vector<Allocation> fit(const Fleet& fleet, const Node& node, const Workload& workload, const Chain& chain) {
  Fitter fitter(fleet, workload);
  if (node.providers.size() > 2 && chain.charged.has(SlowdownSource::kModel)) {
    for (const Provider* vm : vms_by_preference(fleet, node, workload.workload_class)) {
      auto found = fitter.allocations(node, vm);
      if (std::ranges::count(found, vm->uuid, &Allocation::provider) > 0) return found;
    }
  }
  return fitter.allocations(node);
}

std::vector<Allocation> fit(const Fleet& fleet, const Node& node, const Workload& workload, const Chain& chain,
                            const AmountsByProvider& planned) {
  std::vector<Allocation> chosen;
  for (const auto& [name, amounts] : planned) {
    const Provider* provider = fleet.provider_named(name);
    for (const auto& [resource, amount] : amounts) {
      const Inventory* inventory = provider != nullptr ? provider->inventory(resource) : nullptr;
      if (inventory == nullptr) continue;
      const Allocation allocation{provider->uuid, resource, amount};
      const bool stays = workload.kept && std::ranges::count(workload.kept->pooled, allocation) > 0;
      if (stays || (node.provider(provider->uuid) != nullptr && inventory->fits(amount))) chosen.push_back(allocation);
    }
  }
  return sum_by_resource(chosen) == workload.resources ? chosen : fit(fleet, node, workload, chain);
}

std::vector<Allocation> refit(const Fleet& fleet, const Node& node, const Workload& workload,
                              std::vector<Allocation> before) {
  const auto held = sum_by_resource(before);
  bool keeps = true;
  for (auto& [provider, resource, amount] : before) {
    const std::int64_t total = std::ranges::find(held, resource, &Amount::resource)->amount;
    const std::int64_t wanted = workload.amount(resource);
    if (wanted == total) continue;
    const Inventory& inventory = *fleet.provider(provider)->inventory(resource);
    keeps = keeps && amount == total &&
            (wanted == 0 || (wanted < total ? inventory.allows_unit(wanted) : inventory.fits(wanted)));
    amount = wanted;
  }
  std::erase_if(before, [](const Allocation& each) { return each.amount == 0; });
  return keeps && sum_by_resource(before) == workload.resources ? before : fit(fleet, node, workload);
}

Fitter::Fitter(const Fleet& fleet, const Workload& workload)
    : fleet_(&fleet),
      workload_(&workload),
      split_(split_classes(workload)),
      plain_(workload.constraints.tree.groups.empty() && split_.empty() &&
             std::ranges::none_of(workload.resources,
                                  [&](const Amount& each) { return fleet.is_shared(each.resource); })) {}

bool Fitter::fits(const Node& node) {
  if (!is_simple(node)) return !allocations(node).empty();
  return std::ranges::all_of(workload_->resources, [&](const Amount& wanted) {
    const Inventory* inventory = node.root().inventory(wanted.resource);
    return inventory != nullptr && inventory->fits(wanted.amount);
  });
}

bool Fitter::fits(const NodePage& page, std::size_t row) {
  if (!plain_ || page.irregular()[row]) return fits(*page.node(row));
  return std::ranges::all_of(workload_->resources, [&](const Amount& wanted) {
    return wanted.amount > 0 ? wanted.amount <= page.resource(wanted.resource).room[row] : fits(*page.node(row));
  });
}

std::string Fitter::why_unfit() const {
  if (!split_.empty())
    return fmt::format("cannot hold its {} on several providers, as its present node does", split_.front().text());
  const bool could_have_pooled = workload_->kept && workload_->kept->pooled.empty() && workload_->amount(kDiskGb) > 0 &&
                                 fleet_->is_shared(kDiskGb);
  return could_have_pooled ? "has no providers that meet the request and keep its disk local"
                           : "has no providers that meet the request";
}

// The group without a suffix comes last.
void Fitter::prepare_solver() {
  static const Kept nothing;
  const Kept& kept = workload_->kept ? *workload_->kept : nothing;
  const RequestGroup pooled{.resources = sum_by_resource(kept.pooled)};
  request_ = workload_->constraints.tree;
  auto& groups = request_.groups = without_pooled(request_.groups, pooled.resources);
  has_made_groups_ = !split_.empty() && std::ranges::count(groups, "", &RequestGroup::suffix) == std::ssize(groups);
  for (const auto& part : kept.parts) {
    if (has_made_groups_ && std::ranges::any_of(split_, std::bind_front(lists, std::span(part))))
      groups.push_back({std::to_string(groups.size()), part});
  }
  request_.isolate |= has_made_groups_;
  const auto spread = std::ranges::find(groups, "", &RequestGroup::suffix);
  spread == groups.end() ? void(groups.emplace_back()) : void(std::rotate(spread, spread + 1, groups.end()));
  groups.back().resources = less_groups(less_groups(workload_->resources, {&pooled, 1}), groups);
  solver_.emplace(*fleet_, request_, kFittingWork);
  for (const auto& part : kept.parts) {
    for (const Amount& held : part) solver_->keep_local(held.resource);
  }
}

// What is split stays split in the same amounts, and CPUs that have their memory beside them keep it there.
bool Fitter::keeps_shape(const Node& node, std::span<const Allocation> found) const {
  const auto& parts = workload_->kept->parts;
  for (const Symbol& resource : split_) {
    std::multiset<std::int64_t> before;
    std::multiset<std::int64_t> after;
    for (const Amount& held : parts | std::views::join) {
      if (held.resource == resource) before.insert(held.amount);
    }
    for (const Allocation& held : found) {
      if (held.resource == resource) after.insert(held.amount);
    }
    if (before != after) return false;
  }
  const auto lacks_memory = [](const std::vector<Amount>& part) {
    return std::ranges::any_of(part, is_cpu, &Amount::resource) && !lists(part, kMemoryMb);
  };
  const auto is_far_from_memory = [&](const Allocation& cpus) {
    const auto is_beside = [&](const Allocation& each) {
      return each.provider == cpus.provider && each.resource == kMemoryMb;
    };
    return is_cpu(cpus.resource) && node.provider(cpus.provider) != nullptr &&
           node.provider(cpus.provider)->inventory(kMemoryMb) != nullptr && std::ranges::none_of(found, is_beside);
  };
  return std::ranges::any_of(parts, lacks_memory) || std::ranges::none_of(found, is_far_from_memory);
}

// The solver sees to this for the group without a suffix, but any of the made groups may bring a trait.
bool Fitter::has_traits(const Node& node, std::span<const Allocation> found) const {
  const auto is_brought = [&](const Symbol& trait) {
    return std::ranges::any_of(found, [&](const Allocation& each) {
      return each.provider != node.root().uuid && fleet_->provider(each.provider)->has_trait(trait);
    });
  };
  const auto is_had = [&](const Symbol& trait) { return node.root().has_trait(trait) || is_brought(trait); };
  return std::ranges::all_of(workload_->constraints.required, is_had) &&
         std::ranges::none_of(workload_->constraints.forbidden, is_brought);
}

std::vector<Allocation> Fitter::allocations(const Node& node, const Provider* vm) {
  std::vector<Allocation> found;
  if (is_simple(node)) {
    if (!fits(node)) return found;
    found.reserve(workload_->resources.size());
    for (const auto& [resource, amount] : workload_->resources) found.push_back({node.root().uuid, resource, amount});
    return found;
  }
  if (!solver_) prepare_solver();
  RequestGroup& spread = request_.groups.back();
  if (spread.resources.empty() && !spread.aggregates.is_met_by(node.root().aggregates)) return found;
  // A trait that the root lacks may be on a child, which must then be among those that serve.
  spread.traits = {};
  if (node.providers.size() > 1 && !has_made_groups_) {
    spread.traits.none_of = workload_->constraints.forbidden;
    for (const auto& trait : workload_->constraints.required) {
      if (!node.root().has_trait(trait)) spread.traits.any_of.push_back({trait});
    }
    if (spread.resources.empty() && !spread.traits.any_of.empty()) return found;
  }
  solver_->confine_to(vm);
  solver_->solve(node, [&](std::span<const TreeSolver::Pick> picks) {
    if (std::ranges::count(picks, &node, &TreeSolver::Pick::tree) == 0) return true;
    add_allocations(solver_->needs(), picks, found);
    if (workload_->kept && !(keeps_shape(node, found) && (!has_made_groups_ || has_traits(node, found)))) found.clear();
    return found.empty();
  });
  if (workload_->kept && !found.empty()) std::ranges::copy(workload_->kept->pooled, std::back_inserter(found));
  return found;
}

}  // namespace berth
