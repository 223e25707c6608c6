// What to do after a mistake. The layers below say what went wrong, but know nothing of commands and flags.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace berth::cli {

// The message, followed by the next step if one is known.
std::string with_advice(std::string_view message);

// Like `suggestion`, but empty unless a valid name is much like the wrong one.
std::string near_suggestion(std::string_view wrong, std::span<const std::string> valid);

}  // namespace berth::cli
