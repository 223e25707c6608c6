// Finds room for a batch that did not fit in the order it came in.
#pragma once

#include "service/scheduler/draft.h"

namespace berth {

// Places every item of an empty draft, or gives nothing if a bounded search finds no way.
std::optional<Draft> pack(const Draft& empty);

}  // namespace berth
