#include "cli/uuid_list.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/text.h"

namespace berth::cli {
namespace {

bool resembles_uuid(std::string_view word) {
  constexpr std::size_t kFirstDash = 8;
  return word.find('-') == kFirstDash && std::ranges::count(word, '-') >= 2 &&
         word.find_first_not_of("0123456789abcdefABCDEF") == kFirstDash && word.find('-', kFirstDash + 1) == 13;
}

}  // namespace

std::vector<Uuid> uuids_in_list(std::string text) {
  std::erase(text, '\0');  // UTF-16, as PowerShell saves it, is then ASCII.
  std::vector<Uuid> uuids;
  std::size_t number = 0;
  for (const auto line : split(text, '\n')) {
    ++number;
    std::string words(line);
    std::ranges::replace_if(words, [](unsigned char byte) { return std::isalnum(byte) == 0 && byte != '-'; }, ' ');
    const std::size_t before = uuids.size();
    for (const auto& word : split_list(words, " ")) {
      if (const auto uuid = Uuid::parse(word)) {
        uuids.push_back(*uuid);
      } else if (uuids.size() == before && resembles_uuid(word)) {
        // Passing over it would make a live consumer look leaked. After the line's UUID, it is just a name.
        invalid("line {}: {} is not a whole UUID", number, quote(word));
      }
    }
  }
  return uuids;
}

}  // namespace berth::cli
