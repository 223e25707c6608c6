#include "api/placement/common.h"

#include <array>

#include "base/clock.h"
#include "base/dates.h"
#include "base/text.h"

namespace berth::placement {
namespace {

// A parameter of the nearest client's entry in RFC 7239's header, or else the first value of the older header.
std::optional<std::string> forwarded(const Call& call, std::string_view parameter, std::string_view header) {
  if (!call.config->placement.trust_proxy_headers) return std::nullopt;
  const std::string_view standard = call.header("forwarded").value_or("");
  for (auto pair : split_list(standard.substr(0, standard.find(',')), ";")) {
    std::erase(pair, '"');
    if (lower(pair).starts_with(parameter)) return pair.substr(parameter.size());
  }
  const auto values = split_list(call.header(header).value_or(""));
  return values.empty() ? std::nullopt : std::optional(values.front());
}

}  // namespace

Json read_body(const Call& call, const Schema& schema) {
  Json body = Json::parse(call.request.body);
  validate(body, schema, call.version, "JSON does not validate");
  return body;
}

void check_query(const Call& call, const Schema& schema) {
  constexpr std::size_t kMaxParameters = 1024;
  if (call.query.size() > kMaxParameters)
    invalid("Invalid query string parameters: there are more than {}.", kMaxParameters);
  Json::Object parameters;
  for (const auto& [name, value] : call.query) {
    if (!is_utf8(name) || !is_utf8(value))
      invalid("Invalid query string parameters: {} is not UTF-8.", quote(name + '=' + value));
    std::erase_if(parameters, [&name = name](const auto& earlier) { return earlier.first == name; });
    parameters.emplace_back(name, Json(value));
  }
  validate(Json(std::move(parameters)), schema, call.version, "Invalid query string parameters");
}

const Provider& require_provider(const Fleet& fleet, std::string_view uuid) {
  const auto parsed = Uuid::parse(uuid);
  const Provider* provider = parsed ? fleet.provider(*parsed) : nullptr;
  if (provider == nullptr) fail(Fault::kNotFound, "No resource provider with uuid {} found", uuid);
  return *provider;
}

Symbol require_name(const Fleet& fleet, NameKind kind, std::string_view name, Fault fault, std::string_view preamble) {
  if (fleet.knows(kind, name)) return Symbol(name);
  fail(fault, "{}No such {} {}.", preamble, kind == NameKind::kTrait ? "trait(s):" : "resource class", name);
}

void check_generation(const Provider& provider, const Json& body, const std::string& complaint) {
  if (body["resource_provider_generation"].integer() != provider.generation)
    throw Error(Fault::kConflict, complaint, kConcurrentUpdate);
}

const Provider& advance(Transaction& transaction, Provider provider) {
  const Uuid uuid = provider.uuid;
  ++provider.generation;
  transaction.put_provider(std::move(provider));
  return *transaction.fleet().provider(uuid);
}

void explaining(std::string_view preamble, const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    throw Error(error.fault(), std::string(preamble) + error.what(), error.code());
  }
}

Response fresh(const Call& call, Timestamp modified, Response response) {
  if (call.version < 15) return response;
  response.headers.emplace_back("last-modified", http_date(modified > 0 ? modified : unix_time()));
  response.headers.emplace_back("cache-control", "no-cache");
  return response;
}

Response located(const Call& call, std::string_view path, Response response) {
  const auto scheme = forwarded(call, "proto=", "x-forwarded-proto").value_or(call.request.peer.tls ? "https" : "http");
  const auto host =
      forwarded(call, "host=", "x-forwarded-host").value_or(std::string(call.header("host").value_or("")));
  response.headers.emplace_back("location",
                                (host.empty() ? "" : scheme + "://" + host) + call.prefix + std::string(path));
  return response;
}

}  // namespace berth::placement
