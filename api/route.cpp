#include "api/route.h"

namespace berth {

bool match_path(std::string_view pattern, std::string_view path, std::vector<std::string>* arguments) {
  while (true) {
    const auto open = pattern.find('{');
    if (open == std::string_view::npos) return pattern == path;
    if (!path.starts_with(pattern.substr(0, open))) return false;
    const std::string_view value = path.substr(open, path.find('/', open) - open);
    if (value.empty()) return false;
    if (arguments != nullptr) arguments->push_back(percent_decode(value));
    path.remove_prefix(open + value.size());
    pattern.remove_prefix(pattern.find('}') + 1);
  }
}

std::string_view loggable_path(std::string_view target) {
  constexpr std::size_t kLongestLogged = 400;
  return target.starts_with('/') ? target.substr(0, std::min(target.find_first_of("?#"), kLongestLogged)) : "-";
}

}  // namespace berth
