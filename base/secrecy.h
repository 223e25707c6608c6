// Keeps secrets out of messages that repeat what somebody else wrote. Safe on any thread.
#pragma once

#include <string>
#include <string_view>

namespace berth {

// Replaces the secret wherever it stands as a word, in any letter case, also where `quote` has cut it short.
std::string hide_secret(std::string message, std::string_view secret);

// Called where an option that holds a secret is read, as `Options::secret` does. It holds for the process's life.
void declare_secret(std::string_view secret);
// Declares the password, if `text` is a URL with one.
void declare_url_password(std::string_view text);

std::string without_declared_secrets(std::string message);

}  // namespace berth
