// INI files, and the typed values in them.
#include "base/ini.h"

#include "base/encoding.h"
#include "base/options.h"
#include "base/text.h"
#include "tests/fuzz/targets/target.h"

namespace berth::fuzz {
namespace {

std::string described(const std::vector<IniSection>& sections) {
  std::string text;
  for (const auto& section : sections) {
    text += section.place + '[' + section.name + "]\n";
    for (const auto& [key, value, place] : section.settings) text += place + key + '=' + value + '\n';
  }
  return text;
}

void check_windows_copy(std::string_view input, const std::vector<IniSection>& sections) {
  if (!is_utf8(input) || input.find_first_of(std::string_view("\r\0", 2)) != std::string_view::npos) return;
  std::string copy = "\xEF\xBB\xBF";
  for (const char c : input) copy += c == '\n' ? "\r\n" : std::string(1, c);
  require(described(accepted([&] { return parse_ini(copy, "f"); })) == described(sections),
          "a byte-order mark and CRLF change nothing");
}

void check_values(const Setting& setting) {
  Options options({setting});
  const std::string& key = setting.key;
  require(options.verbatim(key) == setting.value, "a verbatim value is kept whole");
  for (const auto& item : options.list(key)) require(!item.empty() && item == trim(item), "items are trimmed");
  const auto number = unless_refused([&] { return options.number(key, {0, -5, 1e9}); });
  require(!number || (*number >= -5 && *number <= 1e9), "a number keeps to its rule");
  const auto whole = unless_refused([&] { return options.integer(key, {0, -5, 1e9}); });
  require(!whole || number == static_cast<double>(*whole), "a whole number is the same as a number");
  unless_refused([&] { return options.numbers(key); });
  unless_refused([&] { return options.flag(key, false); });
  unless_refused([&] { return options.choice(key, {"spread", "pack"}); });
}

}  // namespace

void ini(std::string_view input) {
  const auto sections = parse_ini(input, "f");
  require(is_utf8(described(sections)), "names and values are UTF-8");
  check_windows_copy(input, sections);
  for (const auto& section : sections) {
    require(!section.name.empty() && section.name == lower(trim(section.name)), "a section's name is plain");
    for (const auto& setting : section.settings)
      require(!setting.key.empty() && setting.key == lower(trim(setting.key)), "a key is plain");
  }
  if (!sections.empty() && !sections.back().settings.empty()) check_values(sections.back().settings.back());
}

}  // namespace berth::fuzz
