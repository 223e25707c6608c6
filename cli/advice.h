// What to do after a mistake. The layers below say what went wrong, but know nothing of commands and flags.
#pragma once

#include <exception>
#include <span>
#include <string>
#include <string_view>

namespace berth::cli {

// Its message without secrets, followed by the next step if one is known.
std::string with_advice(const std::exception& failure);

// Like `suggestion`, but empty unless a valid name is much like the wrong one.
std::string near_suggestion(std::string_view wrong, std::span<const std::string> valid);

}  // namespace berth::cli
