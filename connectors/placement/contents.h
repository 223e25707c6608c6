// The part of a ledger that Placement also keeps, in a form in which two can be compared.
#pragma once

#include <array>
#include <map>
#include <set>

#include "service/ledger/transaction.h"
#include "service/scheduler/placement_config.h"

namespace berth::transfer {

inline constexpr std::array kNameKinds{NameKind::kResourceClass, NameKind::kTrait};

// Every list in it is sorted, and no inventory states its use.
struct Contents {
  std::map<Uuid, Provider> providers;
  std::map<Uuid, Consumer> consumers;
  std::map<NameKind, std::set<std::string>> names{{NameKind::kResourceClass, {}}, {NameKind::kTrait, {}}};

  void add(Provider provider);
  // Throws Error if a parent is missing or is its own ancestor.
  [[nodiscard]] std::vector<const Provider*> parents_first() const;
  [[nodiscard]] std::string summary() const;
};

// With its lists sorted, and with no inventory stating its use.
Provider in_order(Provider provider);
void sort_allocations(Consumer& consumer);
// A consumer with no owner, as /v1 makes them, gets the one that Placement's API shows for it.
Contents contents_of(const Fleet& fleet, const PlacementConfig& config);
// Keeps the generations, and asks nothing about capacity: the source may be overfull.
void load_contents(Transaction& transaction, const Contents& contents);

}  // namespace berth::transfer
