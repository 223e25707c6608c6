// Reads INI files as oslo.config does, and as people save them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/setting.h"

namespace berth {

struct IniSection {
  std::string name;               // Trimmed, in lower case.
  std::string place;              // "file:line"
  std::vector<Setting> settings;  // In file order; a key may repeat.
};

// Sections in file order; a name may repeat. Throws Error, naming `file` and the line.
std::vector<IniSection> parse_ini(std::string_view text, const std::string& file);

}  // namespace berth
