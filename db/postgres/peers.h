// Replicas find each other through the database: a lock for the leader, and notifications for everything else.
#pragma once

#include "core/store.h"

namespace berth::pg {

inline std::string commit_channel(std::int64_t ledger) { return "berth_commit_" + std::to_string(ledger); }

// `self` is the payload of this replica's own notifications. The leader also folds the journal.
std::unique_ptr<Peers> join_peers(std::string url, std::string self, Peers::Listener listener);

}  // namespace berth::pg
