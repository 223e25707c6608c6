// Files of the source tree that are built into the program. cmake/embed.cmake writes the definition.
#pragma once

#include <string_view>

namespace berth {

// By its path in the source tree; empty if it is not built in.
std::string_view embedded_file(std::string_view path);

}  // namespace berth
