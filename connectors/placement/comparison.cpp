#include "connectors/placement/comparison.h"

#include "base/error.h"
#include "base/text.h"

namespace berth::transfer {
namespace {

// A thing's properties by name, so that one routine compares providers and consumers.
using Facts = std::map<std::string, std::string>;

Facts facts_of(const Provider& provider) {
  Facts facts{{"name", quote(provider.name)}};
  if (provider.parent) facts["parent"] = provider.parent->text();
  for (const auto& trait : provider.traits) facts[fmt::format("trait {}", trait.text())] = "present";
  for (const auto& uuid : provider.aggregates) facts["aggregate " + uuid.text()] = "present";
  for (const auto& held : provider.inventories) {
    // Six digits of a ratio are all that MySQL's FLOAT gives back.
    facts[fmt::format("inventory {}", held.resource.text())] =
        fmt::format("(total {}, reserved {}, units {} to {} by {}, ratio {:.6g})", held.total, held.reserved,
                    held.min_unit, held.max_unit, held.step_size, held.allocation_ratio);
  }
  return facts;
}

Facts facts_of(const Consumer& consumer) {
  Facts facts{{"project", quote(consumer.project.text())}, {"user", quote(consumer.user.text())}};
  if (!consumer.type.empty()) facts["type"] = consumer.type.text();
  for (const auto& held : consumer.allocations) {
    facts[fmt::format("{} on {}", held.resource.text(), held.provider.text())] = std::to_string(held.amount);
  }
  return facts;
}

// Visits each key of either map, with null for the side that lacks it.
template <typename Map>
void for_each_pair(const Map& here, const Map& there, const auto& visit) {
  using Entry = const typename Map::mapped_type*;
  for (const auto& [key, value] : here) {
    const auto other = there.find(key);
    visit(key, &value, other == there.end() ? Entry() : &other->second);
  }
  for (const auto& [key, value] : there) {
    if (!here.contains(key)) visit(key, Entry(), &value);
  }
}

template <typename Thing>
void compare_all(std::string_view kind, const std::map<Uuid, Thing>& here, const std::map<Uuid, Thing>& there,
                 Comparison& result) {
  for_each_pair(here, there, [&](const Uuid& uuid, const Thing* ours, const Thing* theirs) {
    const std::string& name = (ours != nullptr ? ours : theirs)->name;
    const std::string title = fmt::format("{} {}{}", kind, uuid.text(), name.empty() ? "" : ' ' + quote(name));
    if (ours == nullptr || theirs == nullptr) {
      result.differences.push_back(fmt::format("{}: only {}", title, ours != nullptr ? "here" : "there"));
      return;
    }
    for_each_pair(facts_of(*ours), facts_of(*theirs), [&](const auto& fact, const auto* left, const auto* right) {
      if (left != nullptr && right != nullptr && *left == *right) return;
      result.differences.push_back(fmt::format("{}: {} is {} here, {} there", title, fact,
                                               left != nullptr ? *left : "absent",
                                               right != nullptr ? *right : "absent"));
    });
    if (ours->generation == theirs->generation) return;
    result.generations.push_back(
        fmt::format("{}: generation is {} here, {} there", title, ours->generation, theirs->generation));
  });
}

}  // namespace

Comparison compare(const Contents& here, const Contents& there) {
  Comparison result;
  const auto note_lone_names = [&](const Contents& side, const Contents& other, std::string_view where) {
    for (const NameKind kind : kNameKinds) {
      for (const auto& name : side.names.at(kind)) {
        if (!is_custom_name(name) || other.names.at(kind).contains(name)) continue;
        result.differences.push_back(fmt::format("{} {}: only {}", describe(kind), name, where));
      }
    }
  };
  note_lone_names(here, there, "here");
  note_lone_names(there, here, "there");
  compare_all("provider", here.providers, there.providers, result);
  compare_all("consumer", here.consumers, there.consumers, result);
  return result;
}

}  // namespace berth::transfer
