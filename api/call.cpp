#include "api/call.h"

#include <array>
#include <cmath>

#include "base/cancellation.h"
#include "base/clock.h"
#include "base/encoding.h"
#include "base/text.h"
#include "base/workbook.h"

namespace berth {
namespace {

struct StatusName {
  int status;
  std::string_view title;
  std::string_view code;
};

constexpr std::array<StatusName, 17> kStatusNames{{
    {400, "Bad Request", "invalid"},
    {401, "Unauthorized", "unauthenticated"},
    {403, "Forbidden", "forbidden"},
    {404, "Not Found", "not_found"},
    {405, "Method Not Allowed", "method_not_allowed"},
    {406, "Not Acceptable", "not_acceptable"},
    {408, "Request Timeout", "timeout"},
    {409, "Conflict", "conflict"},
    {410, "Gone", "gone"},
    {413, "Request Entity Too Large", "too_large"},
    {415, "Unsupported Media Type", "unsupported_media_type"},
    {417, "Expectation Failed", "invalid"},
    {429, "Too Many Requests", "rate_limited"},
    {431, "Request Header Fields Too Large", "too_large"},
    {501, "Not Implemented", "not_implemented"},
    {503, "Service Unavailable", "unavailable"},
    {500, "Internal Server Error", "internal"},
}};

const StatusName& name_of_status(int status) {
  const auto* found = std::ranges::find(kStatusNames, status, &StatusName::status);
  return found != kStatusNames.end() ? *found : kStatusNames.back();
}

}  // namespace

std::optional<std::string_view> Call::parameter(std::string_view name) const {
  const auto found = std::ranges::find(query.rbegin(), query.rend(), name, &Query::value_type::first);
  return found == query.rend() ? std::nullopt : std::optional<std::string_view>(found->second);
}

bool Call::flag(std::string_view name) const {
  const auto text = parameter(name);
  const auto value = !text || text->empty() ? text.has_value() : parse_boolean(*text);
  if (!value) invalid("{}: {} is neither true nor false.", name, quote(*text));
  return *value;
}

double Call::number(std::string_view name, const NumberRule& rule) const {
  const auto text = parameter(name);
  if (!text) return rule.fallback;
  const double value = parse_number(*text).value_or(NAN);
  if (value >= rule.min && value <= rule.max) return value;
  invalid("{}: {} is not a number from {} to {}.", name, quote(*text), rule.min, rule.max);
}

const Fleet& Call::fleet() {
  if (!snapshot) snapshot = service.writer().snapshot();
  return *snapshot;
}

Response Call::write_long(std::size_t size, const WriteJob& job) {
  Response response;
  service.writer().run_long(size, [&](Transaction& transaction) {
    throw_if_cancelled(request.cancellation);
    transaction.events().origin = origin;
    response = job(transaction);
  });
  return response;
}

Response Call::rehearse(const WriteJob& job) {
  Fleet copy = fleet();
  std::vector<Change> changes;
  Transaction transaction(copy, changes, unix_time());
  return job(transaction);
}

bool Call::has_csv() const {
  const std::string type = lower(header("content-type").value_or(""));
  if (type.find("csv") != std::string::npos || is_workbook(request.body)) return true;
  if (type.find("json") != std::string::npos) return false;
  // Blanks, and the bytes of byte order marks and of UTF-16's upper halves.
  const auto first = request.body.find_first_not_of(std::string_view(" \t\r\n\xEF\xBB\xBF\xFE\xFF\0", 10));
  return first == std::string::npos || (request.body[first] != '{' && request.body[first] != '[');
}

Json Call::json() const {
  const bool is_utf16 = request.body.starts_with("\xFF\xFE") || request.body.starts_with("\xFE\xFF");
  const auto repeated = path.starts_with("/v1/") ? RepeatedKey::kRefused : RepeatedKey::kLastCounts;
  return is_utf16 ? Json::parse(decode_text(request.body), repeated) : Json::parse(request.body, repeated);
}

Json Call::optional_json() const { return trim(request.body).empty() ? Json(Json::Object()) : json(); }

Response json_response(int status, std::string body) {
  Response response{.status = status, .body = std::move(body)};
  response.headers.reserve(4);
  response.headers.emplace_back("content-type", "application/json");
  return response;
}

Problem problem_from(const std::exception_ptr& error, std::string_view request_id) {
  constexpr std::array kStatusByFault{400, 401, 403, 404, 409, 413, 503};
  try {
    std::rethrow_exception(error);
  } catch (const Error& refused) {
    return {kStatusByFault[static_cast<std::size_t>(refused.fault())], refused.what(), refused.code()};
  } catch (const std::bad_alloc&) {
    log(LogLevel::kError, "{} failed: out of memory", request_id);
    return {503, "The server has too little memory for this request now."};
  } catch (const std::exception& broken) {
    log(LogLevel::kError, "{} failed: {}", request_id, broken.what());
  } catch (...) {
    log(LogLevel::kError, "{} failed with an exception of an unknown type", request_id);
  }
  return {500, "berth failed on this request. Its log has the cause, under the request id."};
}

std::string_view status_title(int status) { return name_of_status(status).title; }

Response problem_response(const Problem& problem, std::string_view request_id) {
  const StatusName& name = name_of_status(problem.status);
  Response response = json_response(problem.status, [&](JsonWriter& out) {
    out.array("errors", [&] {
      out.object([&] {
        out.field("status", problem.status).field("title", name.title).field("detail", problem.detail);
        out.field("code", problem.code.empty() ? fmt::format("berth.{}", name.code) : problem.code);
        out.field("request_id", request_id);
        if (problem.add_fields) problem.add_fields(out);
      });
    });
  });
  if (problem.status == 503) response.headers.emplace_back("retry-after", "1");
  return response;
}

Deferred respond_after(std::function<void(Writer::Done)> wait, Response response) {
  return {[wait = std::move(wait), response = std::move(response)](Respond respond) {
    wait([response, respond = std::move(respond)](const std::exception_ptr& error) { respond(error, response); });
  }};
}

}  // namespace berth
