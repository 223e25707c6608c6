// Sends a file of samples of any size, in pieces.
#pragma once

#include "cli/client/remote.h"

namespace berth::cli {

ClientStatus send_history(Remote& remote);

}  // namespace berth::cli
