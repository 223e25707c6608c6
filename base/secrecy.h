// Keeps secrets out of messages that repeat what somebody else wrote.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace berth {

// Replaces the secret wherever it stands as a word, in any letter case, also where `quote` has cut it short.
std::string hide_secret(std::string message, std::string_view secret);

// Hides the passwords in `text`'s URLs, and whatever follows a word like "password" in it.
std::string hide_declared_secrets(std::string message, std::string_view text);

// The same for configuration files. A secret may have been pasted in the wrong place there, so their words that mix
// letters and digits as keys and tokens do are hidden too. A file that cannot be read is passed over.
std::string hide_configured_secrets(std::string message, std::span<const std::string> files);

}  // namespace berth
