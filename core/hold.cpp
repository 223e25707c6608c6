#include "core/hold.h"

#include <map>

#include "core/fleet.h"
#include "core/json_forms.h"

namespace berth {

Hold Hold::parse(std::string_view text) { return from_json_text<Hold>(text); }
std::string Hold::text() const { return to_json_text(*this); }

// The most that is held at any one time.
std::int64_t Fleet::held_on(const Uuid& provider, const Symbol& resource) const {
  std::map<Timestamp, std::int64_t> steps;
  holds_.scan_from(std::pair(provider, std::string()), [&](const auto& key, const Cow<Hold>& hold) {
    for (const Allocation& each : hold->allocations) {
      if (key.first != provider || each.provider != provider || each.resource != resource) continue;
      steps[hold->start] += each.amount;
      steps[hold->end] -= each.amount;
    }
    return key.first == provider;
  });
  std::int64_t level = 0;
  std::int64_t peak = 0;
  for (const auto& [time, step] : steps) peak = std::max(peak, level += step);
  return peak;
}

void Fleet::recount_held(Cow<Provider>& provider) const {
  for (std::size_t at = 0; at < provider->inventories.size(); ++at) {
    const std::int64_t held = held_on(provider->uuid, provider->inventories[at].resource);
    if (held != provider->inventories[at].held) provider.edit().inventories[at].held = held;
  }
}

// A hold may name a provider that is gone, or not yet loaded.
void Fleet::count_hold(const std::string& key, const std::string* text, int sign) {
  if (text == nullptr) return;
  const Cow hold(Hold::parse(*text));
  for (const Allocation& each : hold->allocations)
    sign > 0 ? holds_.set({each.provider, key}, hold) : holds_.erase({each.provider, key});
  for (const Allocation& each : hold->allocations) {
    const NodeId* id = trees_.find(each.provider);
    if (id == nullptr) continue;
    for (Inventory& inventory : edit_provider(*id, each.provider).inventories) {
      if (inventory.resource == each.resource) inventory.held = held_on(each.provider, each.resource);
    }
    edit_page(*id).refresh_use(*id % kPageRows);
  }
}

}  // namespace berth
