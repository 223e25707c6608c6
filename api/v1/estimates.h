#pragma once

#include "api/call.h"

namespace berth::v1 {

// For a write that changes the cells estimated from solo profiles: the reply waits until they are in force. It blocks,
// so the route must not be a quick one.
Outcome with_estimates_in_force(Call& call, WriteJob job);

}  // namespace berth::v1
