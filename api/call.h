// One request, as a route's handler sees it.
#pragma once

#include <functional>
#include <optional>
#include <variant>

#include "base/json_writer.h"
#include "http/message.h"
#include "http/url.h"
#include "service/auth/identity.h"
#include "service/service.h"

namespace berth {

using http::Response;

// It runs on the writer, and its response is sent once all that it saw and did is durable.
using WriteJob = std::function<Response(Transaction&)>;
// Sends the response, or else the error as one.
using Respond = std::function<void(const std::exception_ptr& error, Response response)>;
// A call of the service that answers later. No thread waits for it.
struct Deferred {
  std::function<void(Respond)> start;  // It either throws, or sees that `Respond` is called once.
  bool queues_body = false;  // The parsed body waits for the writer, and so counts against the memory for such.
};
using Outcome = std::variant<Response, WriteJob, Deferred>;

// It outlives the handler's job, which may therefore refer to it.
struct Call {
  Service& service;
  std::shared_ptr<const Config> config;
  http::Request request;
  Uuid id;
  std::string path;                    // Still percent-encoded.
  std::string prefix;                  // What stands before the path in the URL that the client used.
  int version = -1;                    // Placement's microversion, once it is agreed.
  std::vector<std::string> arguments;  // The decoded values of the route's {placeholders}.
  Query query;
  Identity identity;
  Origin origin;                     // For the feed of events.
  std::string log_note;              // For the end of its line in the log.
  std::function<void()> on_success;  // Runs just before the response is sent, unless something threw.

  [[nodiscard]] std::string request_id() const { return "req-" + id.text(); }
  [[nodiscard]] std::optional<std::string_view> header(std::string_view lower_case_name) const {
    return http::find_header(request.headers, lower_case_name);
  }
  // The last of that name.
  [[nodiscard]] std::optional<std::string_view> parameter(std::string_view name) const;
  // These throw Error, naming the parameter.
  [[nodiscard]] bool flag(std::string_view name) const;
  [[nodiscard]] double number(std::string_view name, const NumberRule& rule) const;

  // The same snapshot throughout the call.
  const Fleet& fleet();
  // Runs a job on a private copy of the fleet, which is then thrown away.
  Response rehearse(const WriteJob& job);
  // Runs a job by Writer::run_long, and waits for it. Not for a quick route.
  Response write_long(std::size_t size, const WriteJob& job);

  // `curl -d` calls everything a form, so unless the content type says CSV or JSON, the body's first character decides.
  [[nodiscard]] bool has_csv() const;
  [[nodiscard]] Json json() const;
  // With no body, an empty object.
  [[nodiscard]] Json optional_json() const;

  Snapshot snapshot;
};

Response json_response(int status, std::string body);
Response json_response(int status, const std::invocable<JsonWriter&> auto& fill) {
  return json_response(status, json_object(fill));
}
inline Response no_content() { return {.status = 204}; }

// Holds a response back until `wait` reports.
Deferred respond_after(std::function<void(Writer::Done)> wait, Response response);

struct Problem {
  int status = 500;
  std::string detail;
  std::string code;                             // Empty for the status's general one.
  std::function<void(JsonWriter&)> add_fields;  // Optional.
};

// Anything but an Error is a fault in berth: it is logged, and the client learns only the request id.
Problem problem_from(const std::exception_ptr& error, std::string_view request_id);
std::string_view status_title(int status);
Response problem_response(const Problem& problem, std::string_view request_id);

}  // namespace berth
