// Files of the source tree that are built into the program. cmake/embed.cmake writes the definition.
#pragma once

#include <map>
#include <string_view>

namespace berth {

// By their paths in the source tree.
const std::map<std::string_view, std::string_view>& embedded_files();

inline std::string_view embedded_file(std::string_view path) { return embedded_files().at(path); }

}  // namespace berth
