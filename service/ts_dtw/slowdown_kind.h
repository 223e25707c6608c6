// The pair model as `berth train slowdown` and `berth predict` see it. It is here because it reads matrices.
#pragma once

namespace berth {

// Defined beside the kind's registration, so that a program that names the kind also links it.
extern const char* const kSlowdownKind;

}  // namespace berth
