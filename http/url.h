// The parts of a request's target.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace berth {

// Decoded, in the order written; a name may repeat.
using Query = std::vector<std::pair<std::string, std::string>>;

// A '%' that starts no escape stays as it is.
std::string percent_decode(std::string_view text);
std::string percent_encode(std::string_view text);
Query parse_query(std::string_view text);

// A request's path, cut short. Its query is left out, as is a target that is a whole URL: either may hold a secret.
std::string_view loggable_path(std::string_view target);

}  // namespace berth
