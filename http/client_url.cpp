#include "http/client_url.h"

#include "base/error.h"
#include "base/text.h"
#include "http/wire.h"

namespace berth::http {

Url parse_url(std::string_view text) {
  constexpr auto kNowhere = std::string_view::npos;
  if (text.find('@') != kNowhere) invalid("a URL may not hold a user name or password");
  const auto refuse = [](std::string_view why) {
    invalid("the URL is not like http://host:8778 or https://host/prefix: {}", why);
  };
  const auto scheme_end = text.find("://");
  const std::string scheme = lower(text.substr(0, scheme_end));
  if (scheme_end == kNowhere || (scheme != "http" && scheme != "https")) refuse("it starts otherwise");
  if (!is_one_word(text) || text.find_first_of("?#") != kNowhere) refuse("it has a space, a '?' or a '#'");

  const std::string_view rest = text.substr(scheme_end + 3);
  Url url{.tls = scheme == "https", .authority = std::string(rest.substr(0, rest.find('/')))};
  url.prefix = rest.substr(url.authority.size());
  while (url.prefix.ends_with('/')) url.prefix.pop_back();

  const bool bracketed = url.authority.starts_with('[');
  const auto colon = url.authority.find(':', bracketed ? url.authority.find(']') : 0);
  url.host = url.authority.substr(0, colon);
  if (bracketed && !url.host.ends_with(']')) refuse("a '[' is not closed");
  if (bracketed) url.host = url.host.substr(1, url.host.size() - 2);
  const std::int64_t usual_port = url.tls ? 443 : 80;
  const auto port = colon == kNowhere ? usual_port : parse_integer(url.authority.substr(colon + 1)).value_or(0);
  if (url.host.empty() || port < 1 || port > 65535) refuse("its host or port is missing or wrong");
  url.port = std::to_string(port);
  return url;
}

}  // namespace berth::http
