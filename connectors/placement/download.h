// Reads a whole Placement through its API.
#pragma once

#include "connectors/placement/contents.h"
#include "connectors/placement/remote.h"

namespace berth::transfer {

// It is no snapshot if anything writes meanwhile.
Contents download(Remote& remote);
// Reads the providers a second time, and throws Error if anything changed.
Contents download_unchanging(Remote& remote);

}  // namespace berth::transfer
