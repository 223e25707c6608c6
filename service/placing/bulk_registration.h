// Recording a whole fleet's running workloads in one step.
#pragma once

#include "service/ledger/transaction.h"

namespace berth {

struct RunningWorkload {
  Workload workload;
  std::string node;
  std::optional<Uuid> uuid;  // Without it, a new workload gets one of its own.
  std::string place;         // Where the upload has it, such as "line 3".
  Cow<Consumer> known;       // What `workload` was merged into; null for a new one.
  Timestamp created_at = 0;  // 0 if the upload does not say.
};

struct UploadRules {
  // The upload is the whole truth. Other workloads that were recorded through /v1 are released, and a UUID outranks a
  // name.
  bool replaces = false;
  bool allows_overfull = false;
};

struct UploadOutcome {
  std::size_t created = 0;
  std::size_t released = 0;
  std::vector<std::string> warnings;
};

// The workload that an upload's entry stands for; null if it is new.
Cow<Consumer> find_uploaded(const Fleet& fleet, const std::string& name, const std::optional<Uuid>& uuid,
                            bool replaces);

// Room is judged once all are recorded. An Error starts with the place of the one at fault.
UploadOutcome register_workloads(Transaction& transaction, std::vector<RunningWorkload> uploads,
                                 const UploadRules& rules);

}  // namespace berth
