// Finds room for workloads that did not fit in the order they came in.
#pragma once

#include "base/clock.h"
#include "service/scheduler/draft.h"

namespace berth {

// Places every item of an empty draft, or gives nothing if a bounded search finds no way. Work is as in Draft.
std::optional<Draft> pack(const Draft& empty, std::size_t most_work = 600'000, const Deadline& deadline = {});

}  // namespace berth
