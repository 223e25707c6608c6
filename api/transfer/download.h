// Reads a whole Placement through its API.
#pragma once

#include "api/transfer/contents.h"
#include "api/transfer/remote.h"

namespace berth::transfer {

// It is no snapshot if anything writes meanwhile.
Contents download(Remote& remote);
// Reads the providers a second time, and throws Error if anything changed.
Contents download_unchanging(Remote& remote);

}  // namespace berth::transfer
