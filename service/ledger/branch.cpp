#include "service/ledger/branch.h"

namespace berth {
namespace {

// Calls `visit(node)` for each node of `after` that is not as it was.
void for_each_changed_node(const Fleet& before, const Fleet& after, const auto& visit) {
  for (std::size_t at = 0; at < after.pages().size(); ++at) {
    const NodePage& page = *after.pages()[at];
    const NodePage* old = at < before.pages().size() ? before.pages()[at].get() : nullptr;
    for (std::size_t row = 0; row < kPageRows && old != &page; ++row) {
      if (page.node(row) != nullptr && (old == nullptr || old->stamps()[row] != page.stamps()[row]))
        visit(*page.node(row));
    }
  }
}

template <typename... Kinds>
bool is_one_of(const Change& change) {
  return (std::holds_alternative<Kinds>(change) || ...);
}

std::int64_t free_in(const Fleet& fleet, const Uuid& provider, const Symbol& resource) {
  return fleet.provider(provider)->inventory(resource)->free();
}

}  // namespace

bool Branch::can_hold(std::span<const Change> changes) {
  return std::ranges::all_of(changes,
                             is_one_of<PutConsumer, DropConsumer, TouchProvider, PutDocument, DropDocument, PutName>);
}

Branch::Branch(Fleet base, Fleet outcome, std::vector<Change> changes, Judge judge)
    : base_(std::move(base)), seen_(base_), fleet_(std::move(outcome)), judge_(std::move(judge)) {
  for_each_changed_node(base_, fleet_, [this](const Node& node) { nodes_.insert(node.id); });
  for (Change& change : changes) {
    if (const auto* touch = std::get_if<TouchProvider>(&change)) {
      touches_[touch->uuid] = *touch;
      continue;
    }
    if (const auto* put = std::get_if<PutDocument>(&change)) document_kinds_.insert(put->kind);
    if (const auto* drop = std::get_if<DropDocument>(&change)) document_kinds_.insert(drop->kind);
    if (const auto* put = std::get_if<PutConsumer>(&change)) {
      if (const auto& group = put->consumer->constraints().group) groups_.insert(group->name);
    }
    changes_.push_back(std::move(change));
  }
  for (const auto& [provider, last] : touches_) changes_.emplace_back(last);
}

// The branch differs from the last tip that it saw in just what the job has done.
bool Branch::clashes_with(const Change& change) const {
  const auto differs = [this](auto lookup, const auto&... key) {
    return (fleet_.*lookup)(key...) != (seen_.*lookup)(key...);
  };
  if (const auto* put = std::get_if<PutConsumer>(&change)) {
    const auto& group = put->consumer->constraints().group;
    return differs(&Fleet::consumer, put->consumer->uuid) ||
           differs(&Fleet::find_consumer, put->consumer->display_name()) || (group && groups_.contains(group->name));
  }
  if (const auto* drop = std::get_if<DropConsumer>(&change)) return differs(&Fleet::consumer, drop->uuid);
  if (const auto* put = std::get_if<PutDocument>(&change)) return differs(&Fleet::document, put->kind, put->key);
  if (const auto* drop = std::get_if<DropDocument>(&change)) return differs(&Fleet::document, drop->kind, drop->key);
  if (const auto* put = std::get_if<PutProvider>(&change)) {
    const auto& parent = put->provider->parent;
    return has_changed(seen_.tree_of(put->provider->uuid)) || (parent && has_changed(seen_.tree_of(*parent)));
  }
  if (const auto* drop = std::get_if<DropProvider>(&change)) return has_changed(seen_.tree_of(drop->uuid));
  return is_one_of<DropName>(change);
}

void Branch::apply(const Change& change) {
  if (const auto* put = std::get_if<PutConsumer>(&change); put != nullptr && judge_) {
    // A claim that would not pass without the job either is not the job's doing.
    if (!judge_(fleet_, *put->consumer) && judge_(seen_, *put->consumer)) throw Conflict();
  }
  const auto* touch = std::get_if<TouchProvider>(&change);
  const auto own = touch != nullptr ? touches_.find(touch->uuid) : touches_.end();
  if (own == touches_.end()) return fleet_.apply(change);
  const std::int64_t generation = std::max(own->second.generation, touch->generation) + 1;
  fleet_.apply(corrections_[touch->uuid] = {touch->uuid, generation, touch->updated_at});
}

void Branch::take_in_node(const Node& node) {
  if (node.demand) fleet_.renew_demand(node.id, node.demand->evidence);
  if (!has_changed(&node)) return;
  for (const auto& provider : node.providers) {
    for (const Inventory& inventory : provider->inventories) {
      const std::int64_t alone = inventory.free();
      if (alone < free_in(seen_, provider->uuid, inventory.resource) &&
          free_in(fleet_, provider->uuid, inventory.resource) < std::min<std::int64_t>(alone, 0))
        throw Conflict();
    }
  }
}

void Branch::take_in(const Fleet& tip, std::span<const Change> since) {
  if (std::ranges::any_of(since, std::bind_front(&Branch::clashes_with, this))) throw Conflict();
  for (const Change& change : since) apply(change);
  fleet_.take_derived(tip, [this](const std::string& kind) { return document_kinds_.contains(kind); });
  for_each_changed_node(seen_, tip, [this](const Node& node) { take_in_node(node); });
  seen_ = tip;
}

}  // namespace berth
