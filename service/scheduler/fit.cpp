#include "service/scheduler/fit.h"

#include "models/ts_dtw/vm_choice.h"

namespace berth {
namespace {

constexpr std::size_t kFittingWork = 20'000'000;

// The group without a suffix comes last.
TreeRequest whole_request(const Workload& workload) {
  TreeRequest request = workload.constraints.tree;
  const auto spread = std::ranges::find(request.groups, "", &RequestGroup::suffix);
  spread == request.groups.end() ? void(request.groups.emplace_back())
                                 : void(std::rotate(spread, spread + 1, request.groups.end()));
  request.groups.back().resources = ungrouped_resources(workload);
  return request;
}

}  // namespace

std::vector<Amount> ungrouped_resources(const Workload& workload) {
  std::vector<Amount> left = workload.resources;
  for (const auto& group : workload.constraints.tree.groups) {
    for (const auto& [resource, amount] : group.resources) {
      if (const auto found = std::ranges::find(left, resource, &Amount::resource); found != left.end())
        found->amount -= amount;
    }
  }
  std::erase_if(left, [](const Amount& each) { return each.amount <= 0; });
  return left;
}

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
      plain_(workload.constraints.tree.groups.empty() &&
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

std::vector<Allocation> Fitter::allocations(const Node& node, const Provider* vm) {
  std::vector<Allocation> found;
  if (is_simple(node)) {
    if (!fits(node)) return found;
    found.reserve(workload_->resources.size());
    for (const auto& [resource, amount] : workload_->resources) found.push_back({node.root().uuid, resource, amount});
    return found;
  }
  if (!solver_) solver_.emplace(*fleet_, request_ = whole_request(*workload_), kFittingWork);
  RequestGroup& spread = request_.groups.back();
  if (spread.resources.empty() && !spread.aggregates.is_met_by(node.root().aggregates)) return found;
  // A trait that the root lacks may be on a child, which must then be among those that serve.
  spread.traits = {};
  if (node.providers.size() > 1) {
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
    return false;
  });
  return found;
}

}  // namespace berth
