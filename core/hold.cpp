#include "core/hold.h"

#include "core/fleet.h"
#include "core/json_forms.h"

namespace berth {

Hold Hold::parse(std::string_view text) { return from_json_text<Hold>(text); }
std::string Hold::text() const { return to_json_text(*this); }

// The most that is held at any one time.
std::int64_t Fleet::held_on(const Uuid& provider, const Symbol& resource) const {
  std::int64_t level = 0;
  std::int64_t peak = 0;
  held_steps_.scan_from(std::tuple(provider, resource, Timestamp{INT64_MIN}), [&](const auto& key, std::int64_t step) {
    if (std::get<Uuid>(key) != provider || std::get<Symbol>(key) != resource) return false;
    peak = std::max(peak, level += step);
    return true;
  });
  return peak;
}

void Fleet::recount_held(Cow<Provider>& provider) const {
  for (std::size_t at = 0; at < provider->inventories.size(); ++at) {
    const std::int64_t held = held_on(provider->uuid, provider->inventories[at].resource);
    if (held != provider->inventories[at].held) provider.edit().inventories[at].held = held;
  }
}

void Fleet::set_hold(const std::string& key, const std::string* text) {
  if (const Cow<Hold>* old = holds_.find(std::pair(Uuid(), key))) count_hold(key, Cow<Hold>(*old), -1);
  if (text != nullptr) count_hold(key, Cow(Hold::parse(*text)), 1);
}

// A hold may name a provider that is gone, or not yet loaded.
void Fleet::count_hold(const std::string& key, const Cow<Hold>& hold, int sign) {
  const auto index = [&](const Uuid& provider) {
    sign > 0 ? holds_.set({provider, key}, hold) : holds_.erase({provider, key});
  };
  index(Uuid());
  for (const Uuid* last = nullptr; const auto& [provider, resource, amount] : hold->allocations) {
    if (last == nullptr || *last != provider) index(provider);
    last = &provider;
    for (const auto& [time, step] : {std::pair(hold->start, amount), std::pair(hold->end, -amount)}) {
      std::int64_t& held = held_steps_.edit({provider, resource, time});
      held += sign * step;
      if (held == 0) held_steps_.erase({provider, resource, time});
    }
  }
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
