#include "connectors/nova/api.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "http/url.h"

namespace berth::nova {
namespace {

// From 2.68 Nova's scheduler checks a named host, and from 2.69 Nova tells of a cell that does not answer.
constexpr int kOldestVersion = 69;
// A later one may have changed what berth reads.
constexpr int kNewestVersion = 104;

}  // namespace

Api::Api(const NovaConfig& config, const std::stop_token& stop)
    : access_{config.url, "", client_options(config.login.value())},
      session_(std::make_shared<KeystoneSession>(config.login.value(), stop)) {
  access_.client.stop = stop;
  access_.session = session_;
}

int Api::version() {
  if (version_ > 0) return version_;
  ServiceAccess access = access_;
  if (access.url.empty()) access.url = session_->endpoint("compute");
  if (access.url.empty())
    fail(Fault::kUnavailable,
         "Keystone's catalog has no compute endpoint; check region_name, or set endpoint_override");
  compute_.emplace(access);
  // An old catalog has the project's id after the version, where there is no version document.
  if (const auto at = access.url.find("/v2.1/"); at != std::string::npos) access.url.resize(at + 5);
  ++requests_;
  const std::string newest = ServiceApi(access).call("GET", "/", "")["version"]["version"].text();
  const auto minor = newest.starts_with("2.") ? parse_integer(newest.substr(2)) : std::nullopt;
  if (!minor) invalid("{} is not Nova's /v2.1 endpoint: it has no version document", access.url);
  if (*minor < kOldestVersion)
    invalid("{} offers microversion {}, and 2.{} is needed", access.url, newest, kOldestVersion);
  return version_ = static_cast<int>(std::min<std::int64_t>(*minor, kNewestVersion));
}

Json Api::send(const std::string& method, const std::string& path, const std::string& body) {
  const std::string header = fmt::format("compute 2.{}", version());
  ++requests_;
  return compute_.value().call(method, path, header, body);
}

// A link's own address may be one that only Nova's proxy knows, so only its marker is used.
void Api::for_each(const std::string& path, const std::string& key, const std::function<void(const Json&)>& visit) {
  for (std::string marker;;) {
    const Json page = get(marker.empty() ? path.substr(0, path.size() - 1) : path + "marker=" + percent_encode(marker));
    if (page.find(key) == nullptr) invalid("Nova's answer has no {}", quote(key));
    std::ranges::for_each(page[key].items(), visit);
    const std::string last = std::exchange(marker, "");
    for (const Json& link : page[key + "_links"].items()) {
      const std::string& href = link["href"].text();
      for (const auto& [name, value] : parse_query(std::string_view(href).substr(href.find('?') + 1))) {
        if (name == "marker" && link["rel"].text() == "next") marker = value;
      }
    }
    if (marker.empty() || marker == last) return;
  }
}

Json Api::image(const std::string& id) {
  if (!images_) {
    ServiceAccess access = access_;
    access.url = session_->endpoint("image");
    if (access.url.empty()) return {};
    while (access.url.ends_with('/')) access.url.pop_back();
    if (access.url.ends_with("/v2")) access.url.resize(access.url.rfind('/'));
    images_.emplace(access);
  }
  ++requests_;
  return unless_missing([&] { return images_.value().call("GET", "/v2/images/" + percent_encode(id), ""); })
      .value_or(Json());
}

}  // namespace berth::nova
