#include "base/secrecy.h"

#include <algorithm>
#include <cctype>
#include <mutex>
#include <set>

#include "base/text.h"

namespace berth {
namespace {

constexpr std::string_view kHidden = "***";
constexpr std::size_t kShortestSecret = 3;
// Of a secret that is known by its start alone.
constexpr std::size_t kShortestRecognised = 8;

bool is_word_character(unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }

bool starts_word(std::string_view text, std::size_t at) {
  return at == 0 || !is_word_character(text[at - 1]) || text.substr(0, at).ends_with("\\x0a");
}

// What lies between the user's name and the last '@'. It may hold the very marks that make a URL malformed.
std::string_view password_in_url(std::string_view url) {
  const auto scheme_end = url.find(":/");
  const auto colon = url.find(':', scheme_end == std::string_view::npos ? 0 : scheme_end + 1);
  const auto end = url.rfind('@');
  return end != std::string_view::npos && colon < end ? url.substr(colon + 1, end - colon - 1) : "";
}

struct DeclaredSecrets {
  std::mutex mutex;
  std::set<std::string, std::greater<>> values;  // One that starts with another comes first, and so is hidden whole.
};

DeclaredSecrets& declared_secrets() {
  static DeclaredSecrets secrets;
  return secrets;
}

}  // namespace

std::string hide_secret(std::string message, std::string_view secret) {
  if (secret.size() < kShortestSecret) return message;
  const std::string wanted = lower(secret);
  const std::string_view start = std::string_view(wanted).substr(0, kShortestRecognised);
  std::string text = lower(message);
  for (auto at = text.find(start); at != std::string::npos; at = text.find(start, at + 1)) {
    const std::string_view rest = std::string_view(text).substr(at);
    const auto length = static_cast<std::size_t>(std::ranges::mismatch(rest, wanted).in1 - rest.begin());
    const std::string_view after = rest.substr(length);
    const bool is_whole = length == wanted.size() && (after.empty() || !is_word_character(after.front()));
    if (!starts_word(text, at) || !(is_whole || after.substr(0, 4).find(".'") != std::string_view::npos)) continue;
    message.replace(at, length, kHidden);
    text.replace(at, length, kHidden);
  }
  return message;
}

void declare_secret(std::string_view secret) {
  const std::scoped_lock lock(declared_secrets().mutex);
  declared_secrets().values.emplace(secret);
}

void declare_url_password(std::string_view text) {
  const std::string_view password = password_in_url(text);
  declare_secret(password);
  // A parser that takes the URL otherwise may show any piece of it as a port or a name.
  for (const auto& piece : split_list(password, "/@:?#,")) declare_secret(piece);
}

std::string without_declared_secrets(std::string message) {
  const std::scoped_lock lock(declared_secrets().mutex);
  for (const auto& secret : declared_secrets().values) message = hide_secret(std::move(message), secret);
  return message;
}

}  // namespace berth
