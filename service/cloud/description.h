// What a cloud says of a workload, and how that is merged with what the operator has set in berth.
#pragma once

#include "service/ledger/table.h"

namespace berth {

struct Description {
  // These are always the cloud's. An operator's own properties stay beside them.
  std::string name;  // Empty if berth cannot hold it. It need not be unique.
  bool running = true;
  Timestamp created_at = 0;
  std::map<std::string, std::string> properties;

  // The operator may override these, until the cloud's own value changes.
  Symbol workload_class;
  Limits limits;
  bool sticky = false;
  Symbol zone;
  std::vector<Symbol> required;
  std::vector<Symbol> forbidden;
  Group group;  // It has no name if there is none.
  Condition<Uuid> member_of;

  bool operator==(const Description&) const = default;
};

// The name with the start of a UUID added, since a cloud's names may repeat and berth's may not.
std::string unique_name(std::string_view name, const Uuid& uuid);

// Whether `describe` would change nothing.
bool is_described(const Fleet& fleet, const Consumer& consumer, const Description& description);
// Does nothing if the workload has gone.
void describe(Transaction& transaction, const Uuid& workload, const Description& description);

// The workloads that were described, and no longer have a claim.
std::vector<Uuid> described_but_gone(const Fleet& fleet);
void forget_description(Transaction& transaction, const Uuid& workload);

}  // namespace berth
