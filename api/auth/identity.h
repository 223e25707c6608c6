// What a route asks of its caller.
#pragma once

#include <cstdint>

#include "service/identity.h"

namespace berth {

enum class Access : std::uint8_t { kPublic, kRead, kSchedule, kTelemetry, kObserve, kAdmin, kExternal };

}  // namespace berth
