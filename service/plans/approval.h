// Who has handed a plan, or every round of a maintenance, to the executor.
#pragma once

#include "service/ledger/table.h"

namespace berth {

inline const std::string kApprovalDocuments = "approval";

struct Approval {
  std::string by;
  Timestamp time = 0;
  bool is_automatic = false;  // A setting approved it, and no person.
  bool is_cancelled = false;
  bool is_over = false;   // The executor has nothing more to do for it.
  std::string waits_for;  // Why the executor starts none of its moves just now.
};

void json_fields(const auto& field, ConstOrNot<Approval> auto& approval) {
  field("by", approval.by);
  field("time", approval.time);
  field("automatic", approval.is_automatic);
  field("cancelled", approval.is_cancelled);
  field("over", approval.is_over);
  field.unless_empty("waits_for", approval.waits_for);
}

inline const Table<Approval> kApprovals(kApprovalDocuments);  // By the id of the plan or the maintenance.

// Changes the approval of that id, if there is one.
inline void amend_approval(Transaction& transaction, const std::string& id,
                           const std::function<void(Approval&)>& edit) {
  const auto stored = kApprovals.get(transaction.fleet(), id);
  if (!stored) return;
  Approval approval = *stored;
  edit(approval);
  kApprovals.put(transaction, id, approval);
}

}  // namespace berth
