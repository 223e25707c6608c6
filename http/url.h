// URLs and their parts, through libcurl.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace berth {

struct HttpUrl {
  std::string origin;  // scheme://host[:port]
  std::string path;    // At least "/". It and the query are still percent-encoded.
  std::string query;
};

// Throws Error, which never repeats the text: a malformed URL may hold a secret anywhere.
HttpUrl parse_http_url(const std::string& text);

// Decoded, in the order written; a name may repeat.
using Query = std::vector<std::pair<std::string, std::string>>;

// A '%' that starts no escape stays as it is.
std::string percent_decode(std::string_view text);
std::string percent_encode(std::string_view text);
Query parse_query(std::string_view text);

// A request's path, cut short. Its query is left out, as is a target that is a whole URL: either may hold a secret.
std::string_view loggable_path(std::string_view target);

}  // namespace berth
