// What the ledger knows of a cloud that berth follows, as far as its own rules need that.
#pragma once

#include "service/ledger/table.h"

namespace berth {

// A provider that the mirror has read from another Placement.
struct MirroredProvider {
  std::int64_t generation = -1;  // That at which its claims were last read whole; -1 if they must be read again.
  bool is_disabled = false;      // There, whereas berth may close it for a drain too.
};
extern const Table<MirroredProvider> kMirroredProviders;  // By UUID.

// A node that the executor has closed in the cloud for a drain.
struct ClosedNode {
  std::string plan;
  bool is_done = false;     // The cloud has been told.
  bool is_to_open = false;  // Somebody has opened it in berth since, and the cloud has yet to be told.
};
extern const Table<ClosedNode> kClosedNodes;  // By name.

void json_fields(const auto& field, ConstOrNot<MirroredProvider> auto& each) {
  field("generation", each.generation);
  field("disabled", each.is_disabled);
}

void json_fields(const auto& field, ConstOrNot<ClosedNode> auto& each) {
  field("plan", each.plan);
  field("done", each.is_done);
  field("to_open", each.is_to_open);
}

// Whether the cloud's word that the node is disabled is about to become untrue.
bool is_being_opened(const Fleet& fleet, const std::string& node);
// For a node that is opened in berth: has the executor open it in the cloud too, if it closed it there.
void ask_to_open(Transaction& transaction, const std::string& node);

// Throws Error (conflict, berth.mirrored).
[[noreturn]] void refuse_as_mirrored();
// The same, if the change is one that only the mirrored Placement may make.
void check_against_the_mirror(const Fleet& fleet, const Change& change);

}  // namespace berth
