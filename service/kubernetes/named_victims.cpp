#include "service/kubernetes/named_victims.h"

namespace berth::kubernetes {
namespace {

constexpr std::size_t kRememberedPods = 256;

bool has_room_for(const Node& node, const Pod& pod) {
  return std::ranges::all_of(pod.amounts_on(node), [&](const Amount& wanted) {
    const Inventory* inventory = node.root().inventory(wanted.resource);
    return inventory == nullptr || inventory->fits(wanted.amount);
  });
}

}  // namespace

void NamedVictims::remember(const Uuid& pod, ByNode victims) {
  if (pod == Uuid() || victims.empty()) return;
  const std::scoped_lock lock(mutex_);
  std::erase_if(pods_, [&](const auto& entry) { return entry.first == pod; });
  pods_.emplace_front(pod, std::move(victims));
  if (pods_.size() > kRememberedPods) pods_.pop_back();
}

void NamedVictims::drop_departed(Fleet& fleet, const Pod& pod, std::span<const std::string> offered) const {
  const std::scoped_lock lock(mutex_);
  const auto named = std::ranges::find(pods_, pod.uid, &std::pair<Uuid, ByNode>::first);
  if (named == pods_.end()) return;
  for (const std::string& name : offered) {
    const auto victims = named->second.find(name);
    const Node* node = fleet.find_node(name);
    if (victims == named->second.end() || node == nullptr || has_room_for(*node, pod)) continue;
    for (const Uuid& uid : victims->second) fleet.apply(DropConsumer{uid});
  }
}

}  // namespace berth::kubernetes
