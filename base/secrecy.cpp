#include "base/secrecy.h"

#include <algorithm>
#include <cctype>

#include "base/encoding.h"
#include "base/error.h"
#include "base/text.h"

namespace berth {
namespace {

constexpr std::string_view kHidden = "***";
constexpr std::size_t kShortestSecret = 3;
// Of a secret that is known by its shape alone, or by its start.
constexpr std::size_t kShortestRecognised = 8;

bool is_word_character(unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }

bool starts_word(std::string_view text, std::size_t at) {
  return at == 0 || !is_word_character(text[at - 1]) || text.substr(0, at).ends_with("\\x0a");
}

bool names_secret(const std::string& word) {
  const std::string name = lower(word);
  return name.ends_with("password") || name.ends_with("secret") || name.ends_with("token");
}

bool looks_like_path(std::string_view word) {
  constexpr std::size_t kLongestExtension = 5;
  const auto dot = word.rfind('.');
  if (dot != std::string_view::npos && word.size() - dot <= kLongestExtension + 1) return true;
  return (word.starts_with('/') || word.starts_with('.')) && word.find('+') == std::string_view::npos;
}

bool looks_like_key(std::string_view word) {
  return word.size() >= kShortestRecognised && !looks_like_path(word) &&
         std::ranges::any_of(word, [](unsigned char c) { return std::isdigit(c) != 0; }) &&
         std::ranges::any_of(word, [](unsigned char c) { return std::isalpha(c) != 0; });
}

// What lies between the user's name and the last '@'. It may hold the very marks that make a URL malformed.
std::string_view password_in_url(std::string_view url) {
  const auto scheme_end = url.find(":/");
  const auto colon = url.find(':', scheme_end == std::string_view::npos ? 0 : scheme_end + 1);
  const auto end = url.rfind('@');
  return end != std::string_view::npos && colon < end ? url.substr(colon + 1, end - colon - 1) : "";
}

std::string hide_secrets_of_line(std::string message, std::string_view line) {
  if (line.starts_with('[') || line.starts_with('#') || line.starts_with(';')) return message;
  message = hide_declared_secrets(std::move(message), line);
  for (const auto& part : split_list(line, " \t")) {
    if (part.find("://") != std::string::npos) continue;  // Its host's name is no secret.
    for (const auto& word : split_list(part, "=:,'\"")) {
      if (looks_like_key(word)) message = hide_secret(std::move(message), word);
    }
  }
  return message;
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

std::string hide_declared_secrets(std::string message, std::string_view text) {
  for (const auto& url : split_list(text, " \t\n")) {
    message = hide_secret(std::move(message), password_in_url(url));
    for (const auto& piece : split_list(password_in_url(url), "/@:?#,"))
      message = hide_secret(std::move(message), piece);
  }
  const auto words = split_list(text, " \t\n=:?&'\"");
  for (std::size_t at = 1; at < words.size(); ++at) {
    if (names_secret(words[at - 1])) message = hide_secret(std::move(message), words[at]);
  }
  return message;
}

std::string hide_configured_secrets(std::string message, std::span<const std::string> files) {
  for (const auto& file : files) {
    try {
      for (const auto& line : split_list(decode_text(read_file(file)), "\n"))
        message = hide_secrets_of_line(std::move(message), line);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the message cannot quote a file that was not read.
    }
  }
  return message;
}

}  // namespace berth
