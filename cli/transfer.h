// The subcommands that talk to a Placement or to a running berth.
#pragma once

#include "cli/commands.h"
#include "connectors/placement/remote.h"

namespace berth::cli {

struct AuditOptions {
  std::vector<std::string> files;
  std::optional<std::int64_t> grace_seconds;
  bool remove = false;
  bool force = false;
};

int import_ledger(const Sources& sources, const transfer::RemoteOptions& from);
int verify_ledger(const Sources& sources, const transfer::RemoteOptions& against, bool generations);
int export_ledger(const Sources& sources, const transfer::RemoteOptions& to, bool prune);
int audit_ledger(const transfer::RemoteOptions& server, const AuditOptions& options);

}  // namespace berth::cli
