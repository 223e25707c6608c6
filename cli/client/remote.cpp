#include "cli/client/remote.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"
#include "base/ticker.h"
#include "http/url.h"

namespace berth::cli {
namespace {

// On a terminal, shows for how long a call has been waiting.
class Patience {
 public:
  Patience() {
    if (isatty(STDERR_FILENO) != 0) ticker_.emplace("progress", std::chrono::seconds(1), [this] { show(); });
  }
  Patience(const Patience&) = delete;
  Patience& operator=(const Patience&) = delete;
  ~Patience() {
    ticker_.reset();
    if (is_shown_) std::fputs("\r\x1b[K", stderr);
  }

 private:
  void show() {
    fmt::print(stderr, "\rWorking for {:.0f} s; Ctrl-C cancels.", watch_.seconds());
    is_shown_ = true;
  }

  Stopwatch watch_;
  bool is_shown_ = false;
  std::optional<Ticker> ticker_;
};

}  // namespace

Remote::Remote(Arguments arguments)
    : arguments_(std::move(arguments)),
      client_(value("--url").empty() ? "http://127.0.0.1:8778" : value("--url"),
              {.timeout = std::chrono::minutes(10), .ca_file = value("--cafile")}) {}

std::span<const std::string> Remote::values(std::string_view name) const {
  const auto found = arguments_.find(name);
  return found != arguments_.end() ? found->second : std::span<const std::string>();
}

std::string Remote::value(std::string_view name) const { return values(name).empty() ? "" : values(name).back(); }

std::string Remote::query(std::string_view flags) const {
  std::string text = "?";
  for (std::string name : split_list(flags)) {
    const auto given = values("--" + name);
    std::ranges::replace(name, '-', '_');
    for (const std::string& each : given) text += fmt::format("{}={}&", name, percent_encode(each));
  }
  return text;
}

Json Remote::call(const std::string& method, const std::string& target, std::string body) {
  http::Request request{.method = method, .target = target, .body = std::move(body)};
  if (const std::string token = value("--token"); !token.empty()) request.headers.emplace_back("x-auth-token", token);
  http::Response response;
  try {
    const Patience patience;
    response = client_.send(request);
  } catch (const Error& error) {
    throw CallFailure(fmt::format("{}. Is berth running there? --url or BERTH_URL says where.", error.what()),
                      kUnreachable);
  }
  if (response.status == 204) return {};
  const bool is_json = http::find_header(response.headers, "content-type").value_or("").starts_with("application/json");
  Json json = is_json ? Json::parse(response.body) : Json();
  if (is_json && response.status < 300) return json;
  const Json::Array& errors = json["errors"].items();
  std::string detail = errors.empty() ? fmt::format("the answer, with status {}, is not berth's", response.status)
                                      : errors[0]["detail"].text();
  if (response.status == 401) detail += " Give one with --token or BERTH_TOKEN.";
  const std::map<int, ClientStatus> statuses{
      {404, kNotFound}, {409, kRefused}, {429, kUnreachable}, {503, kUnreachable}};
  throw CallFailure(detail, statuses.contains(response.status) ? statuses.at(response.status) : kFailed);
}

Json::Array Remote::list(const std::string& target, std::string_view key) {
  constexpr std::int64_t kPage = 10'000;
  const std::int64_t most = parse_integer(value("--limit")).value_or(INT64_MAX);
  Json::Array rows;
  for (std::string marker; std::ssize(rows) < most;) {
    const Json page =
        call("GET", fmt::format("{}limit={}{}", target, std::min(kPage, most - std::ssize(rows)), marker));
    std::ranges::copy(page[key].items(), std::back_inserter(rows));
    if (page["next"].is_null()) break;
    marker = "&marker=" + percent_encode(page["next"].text());
  }
  return rows;
}

}  // namespace berth::cli
