#include "base/ini.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>

#include "base/encoding.h"
#include "base/error.h"
#include "base/text.h"

namespace berth {
namespace {

bool starts_comment(std::string_view text) { return text.starts_with('#') || text.starts_with(';'); }

bool is_name_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_' || c == '.' || c == '-';
}

bool is_name(std::string_view text) { return !text.empty() && std::ranges::all_of(text, is_name_character); }

// The name in "[name]", which a comment may follow.
std::optional<std::string_view> section_name(std::string_view line) {
  const auto close = line.find(']');
  if (!line.starts_with('[') || close == std::string_view::npos) return std::nullopt;
  const auto rest = trim(line.substr(close + 1));
  if (!rest.empty() && !starts_comment(rest)) return std::nullopt;
  return trim(line.substr(1, close - 1));
}

std::string_view unquote(std::string_view value) {
  if (value.size() < 2 || (value[0] != '"' && value[0] != '\'')) return value;
  // The quotes say where the value ends, so a comment after them cannot be part of a password.
  if (const auto close = value.find(value[0], 1); close != std::string_view::npos) {
    const auto rest = value.substr(close + 1);
    if ((rest.starts_with(' ') || rest.starts_with('\t')) && starts_comment(trim(rest))) {
      return value.substr(1, close - 1);
    }
  }
  return value.back() == value[0] ? value.substr(1, value.size() - 2) : value;
}

// Messages never repeat a line, which may hold a password.
class IniParser {
 public:
  explicit IniParser(std::string file) : file_(std::move(file)) {}

  void read_line(std::string_view written) {
    ++line_number_;
    if (written.find('\0') != std::string_view::npos) invalid("{}: this is not a text file", place());
    const std::string_view line = trim(written);
    const std::size_t indent = written.find_first_not_of(" \t");
    if (line.empty()) {
      open_indent_ = std::string_view::npos;
    } else if (starts_comment(line)) {
      return;
    } else if (open_indent_ != std::string_view::npos && indent > open_indent_ && !stands_alone(line)) {
      std::string& value = sections_.back().settings.back().value;
      if (!value.empty()) value += '\n';
      value += line;
    } else if (line.starts_with('[')) {
      add_section(line);
      open_indent_ = std::string_view::npos;
    } else {
      add_setting(line);
      open_indent_ = indent;
    }
  }

  std::vector<IniSection> finish() && { return std::move(sections_); }

 private:
  [[nodiscard]] std::string place() const { return fmt::format("{}:{}", file_, line_number_); }

  // Whether a line indented under a setting is a section or a setting of its own, not more of the value.
  [[nodiscard]] bool stands_alone(std::string_view line) const {
    if (const auto name = section_name(line)) return is_name(name->substr(0, name->find(':')));
    const auto mark = line.find_first_of("=:");
    if (mark == std::string_view::npos || !is_name(trim(line.substr(0, mark)))) return false;
    const std::string& value = sections_.back().settings.back().value;
    const bool awaits_items = value.empty() || value.ends_with(',');
    const std::string_view rest = line.substr(mark + 1);
    // "resource_fit:0.01" is a list's item, and so is "ram=1.0" after a comma. "QUJD==" is base64.
    if (line[mark] == ':') return open_mark_ == ':' && !awaits_items && (rest.empty() || rest.starts_with(' '));
    if (!is_name_character(line[mark - 1])) return true;
    return !awaits_items && rest.find_first_not_of('=') != std::string_view::npos;
  }

  void add_section(std::string_view line) {
    const auto name = section_name(line);
    if (!name || name->empty()) invalid("{}: a section starts with [name], on a line of its own", place());
    sections_.push_back({.name = lower(*name), .place = place()});
  }

  void add_setting(std::string_view line) {
    const auto mark = line.find_first_of("=:");
    if (mark == std::string_view::npos) {
      invalid("{}: expected 'key = value'; to continue a value, indent the line right below it", place());
    }
    const std::string_view key = trim(line.substr(0, mark));
    if (key.empty()) invalid("{}: there is no key before the '{}'", place(), line[mark]);
    if (sections_.empty()) invalid("{}: {} is outside any section; put a [section] line above it", place(), quote(key));
    sections_.back().settings.push_back(
        {.key = lower(key), .value = std::string(unquote(trim(line.substr(mark + 1)))), .place = place()});
    open_mark_ = line[mark];
  }

  std::string file_;
  std::size_t line_number_ = 0;
  std::vector<IniSection> sections_;
  // Of the setting that the next line may continue.
  std::size_t open_indent_ = std::string_view::npos;
  char open_mark_ = '=';
};

}  // namespace

std::vector<IniSection> parse_ini(std::string_view text, const std::string& file) {
  const std::string decoded = decode_text(text);
  IniParser parser(file);
  for (std::string_view rest = decoded; !rest.empty();) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    parser.read_line(line);
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  }
  return std::move(parser).finish();
}

}  // namespace berth
