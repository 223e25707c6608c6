// Finds out who is calling, by the configured strategy.
#pragma once

#include "api/call.h"

namespace berth {

// Throws Error if the caller is nobody.
Identity authenticate(const Call& call);

// Throws Error if the caller's roles do not give that access.
void authorise(const Call& call, Access access);

}  // namespace berth
