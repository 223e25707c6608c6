#include "http/url.h"

#include <curl/curl.h>

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "base/text.h"

namespace berth {
namespace {

using CurlText = std::unique_ptr<char, decltype(&curl_free)>;

CurlText own(char* text) {
  if (text == nullptr) throw std::bad_alloc();
  return {text, curl_free};
}

}  // namespace

HttpUrl parse_http_url(const std::string& text) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url(curl_url(), curl_url_cleanup);
  const auto part = [&](CURLUPart which) -> std::string {
    char* found = nullptr;
    return curl_url_get(url.get(), which, &found, 0) == CURLUE_OK ? own(found).get() : "";
  };
  const CURLUcode result = curl_url_set(url.get(), CURLUPART_URL, text.c_str(), CURLU_DISALLOW_USER | CURLU_PATH_AS_IS);
  if (result == CURLUE_USER_NOT_ALLOWED) invalid("a URL may not hold a user name or password");
  const std::string scheme = part(CURLUPART_SCHEME);
  const std::string port = part(CURLUPART_PORT);
  if (result != CURLUE_OK || (scheme != "http" && scheme != "https") || port == "0" ||
      !part(CURLUPART_FRAGMENT).empty())
    invalid("the URL is not like http://host:8778 or https://host/prefix");
  return {fmt::format("{}://{}{}{}", scheme, part(CURLUPART_HOST), port.empty() ? "" : ":", port), part(CURLUPART_PATH),
          part(CURLUPART_QUERY)};
}

// To libcurl, a length of 0 asks it to look for a NUL.
std::string percent_decode(std::string_view text) {
  if (text.empty()) return {};
  int size = 0;
  const CurlText decoded = own(curl_easy_unescape(nullptr, text.data(), static_cast<int>(text.size()), &size));
  return {decoded.get(), static_cast<std::size_t>(size)};
}

std::string percent_encode(std::string_view text) {
  return text.empty() ? "" : own(curl_easy_escape(nullptr, text.data(), static_cast<int>(text.size()))).get();
}

Query parse_query(std::string_view text) {
  Query query;
  if (text.empty()) return query;
  for (const auto piece : split(text, '&')) {
    if (piece.empty()) continue;
    std::string pair(piece);
    std::ranges::replace(pair, '+', ' ');
    const auto equals = pair.find('=');
    query.emplace_back(percent_decode(pair.substr(0, equals)),
                       equals == std::string::npos ? "" : percent_decode(pair.substr(equals + 1)));
  }
  return query;
}

std::string_view loggable_path(std::string_view target) {
  constexpr std::size_t kLongestLogged = 400;
  return target.starts_with('/') ? target.substr(0, std::min(target.find_first_of("?#"), kLongestLogged)) : "-";
}

}  // namespace berth
