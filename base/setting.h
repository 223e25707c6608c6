#pragma once

#include <string>

namespace berth {

// One `key = value` of a configuration file.
struct Setting {
  std::string key;    // In lower case.
  std::string value;  // Unquoted; continuation lines are joined by newlines.
  std::string place;  // "file:line"
};

}  // namespace berth
