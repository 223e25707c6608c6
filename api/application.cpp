#include "api/application.h"

#include <cmath>
#include <future>

#include "api/access.h"
#include "api/cors.h"
#include "api/placement/dispatch.h"
#include "api/request_meters.h"
#include "base/cancellation.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "http/allowance.h"

namespace berth {
namespace {

constexpr std::size_t kMaxInlineBody = 32 << 10;
constexpr std::size_t kMaxWaitingWork = 256;
// A parsed body takes about this many times the memory of its text. So large ones are handled one at a time.
constexpr std::size_t kParsedBytesPerByte = 16;
constexpr std::size_t kLargeBody = std::size_t{1} << 20;
constexpr std::size_t kNegligibleBody = std::size_t{4} << 10;
constexpr unsigned kSpareWorkers = 2;
constexpr unsigned kKeystoneThreads = 8;
constexpr std::size_t kMaxWaitingForKeystone = 1024;

// Without the query, and without the configured prefix if it has that.
std::string_view path_of(const http::Request& request, const Config& config) {
  std::string_view path = std::string_view(request.target).substr(0, request.target.find('?'));
  const std::string& prefix = config.placement.url_prefix;
  if (path.starts_with(prefix) && (path.size() == prefix.size() || path[prefix.size()] == '/'))
    path.remove_prefix(prefix.size());
  return path.empty() ? "/" : path;
}

std::string prefix_of(const Call& call) {
  const PlacementConfig& config = call.config->placement;
  std::string prefix(config.trust_proxy_headers ? call.header("x-forwarded-prefix").value_or("") : "");
  while (prefix.ends_with('/')) prefix.pop_back();
  return call.request.target.starts_with(config.url_prefix) ? prefix + config.url_prefix : prefix;
}

// Every other path is Placement's.
bool is_own_path(std::string_view path) {
  const std::string_view top = path.substr(0, path.find('/', 1));
  return top == "/v1" || top == "/healthz" || top == "/metrics" || top == "/ui" || top == "/k8s" || top == "/scheduler";
}

const Route* find_route(std::string_view method, std::string_view path) {
  for (const Route& route : own_routes()) {
    if (route.method == (method == "HEAD" ? "GET" : method) && match_path(route.pattern, path)) return &route;
  }
  return nullptr;
}

Response no_such_route(const Call& call) {
  std::vector<std::string> methods;
  for (const Route& route : own_routes()) {
    if (match_path(route.pattern, call.path)) methods.emplace_back(route.method);
  }
  if (methods.empty()) fail(Fault::kNotFound, "There is no route {}; /v1/openapi.json lists them.", quote(call.path));
  Response response = problem_response({405, fmt::format("This route takes {}.", join(methods))}, call.request_id());
  response.headers.emplace_back("allow", join(methods));
  return response;
}

// A misspelt dry_run must not claim.
void reject_unknown_parameters(const Call& call, const Route& route) {
  if (call.query.empty()) return;
  const auto known = split_list(route.parameters);
  for (const auto& [name, value] : call.query) {
    if (std::ranges::find(known, name) == known.end()) {
      invalid("{} is not a parameter of this route{}", quote(name), suggestion(name, known));
    }
  }
}

// Under noauth2 the user's name is the token, which may be a real one that was meant for Keystone.
std::string_view loggable_user(const Call& call) {
  const bool is_known = !call.identity.user.empty() && call.config->auth.strategy != AuthStrategy::kNoAuth2;
  return is_known ? std::string_view(call.identity.user) : "-";
}

// Nova's computes share one user, and users behind a proxy one address.
std::string client_of(const Call& call) { return call.request.peer.address + ' ' + call.identity.user; }

std::exception_ptr too_many_waiting() {
  return std::make_exception_ptr(Error(Fault::kUnavailable, "Too many requests are waiting; try again shortly."));
}

// Not the application's own, which an exchange may outlive.
http::Allowance& parsed_bodies() {
  static http::Allowance allowance;
  return allowance;
}

bool needs_identity(const Call& call, const Route* route) {
  const bool is_public = route != nullptr ? route->access == Access::kPublic : call.path == "/";
  return !is_public && !answer_preflight(call);
}

// A placement reads only on the writer, which catches up by itself.
bool needs_ledger(const Call& call) {
  if (call.path == "/v1/schedule" && call.query.empty()) return false;
  return call.path != "/metrics" && !call.path.starts_with("/ui");
}

Outcome dispatch(Call& call, const Route* route) {
  if (auto preflight = answer_preflight(call)) return std::move(*preflight);
  if (!is_own_path(call.path)) return placement::dispatch(call);
  if (route == nullptr) return no_such_route(call);
  if (route->access != Access::kPublic) {
    if (route->access != Access::kExternal) authorise(call, route->access);
    reject_unknown_parameters(call, *route);
  }
  match_path(route->pattern, call.path, &call.arguments);
  return route->handler(call);
}

}  // namespace

struct Application::Exchange {
  std::shared_ptr<void> lease;  // First, so that it goes last.
  Call call;
  http::Reply reply;
  RequestMeters* meters = nullptr;
  const Route* route = nullptr;  // Null unless it is one of berth's own.
  // For metrics: the method and pattern of a route of either API.
  std::string_view method = "other";
  std::string_view pattern = "other";
  bool is_slow = false;
  Response response;
  Stopwatch watch;
  bool rehearsal = false;
  std::unique_ptr<http::Allowance::Share> parsed_body;  // While it waits for the writer.

  // Throws Error if too many parsed bodies wait for the writer already.
  void reserve_body() {
    const std::size_t size = call.request.body.size();
    if (size <= kNegligibleBody || size > kLargeBody) return;
    parsed_body = std::make_unique<http::Allowance::Share>(parsed_bodies());
    if (!parsed_body->grow_to(size * kParsedBytesPerByte, true)) std::rethrow_exception(too_many_waiting());
  }

  void finish(const std::exception_ptr& error) {
    const std::string request_id = call.request_id();
    if (error) {
      const Problem problem = problem_from(error, request_id);
      response =
          is_own_path(call.path) ? problem_response(problem, request_id) : placement::error_response(call, problem);
      add_challenge(call, problem, !is_own_path(call.path), response);
    } else if (call.on_success) {
      call.on_success();
    }
    response.headers.emplace_back("x-openstack-request-id", request_id);
    placement::add_version_headers(call, response);
    add_cors_headers(call, response);
    const double seconds = watch.seconds();
    meters->count(method, pattern, response.status, seconds);
    if (call.path != "/healthz" || response.status != 200) {
      log(LogLevel::kInfo, "{} {} {} {:.32} {} {} {:.1f}ms{}", request_id, call.request.peer.address,
          loggable_user(call), call.request.method, loggable_path(call.path), response.status, seconds * 1000,
          error ? "" : call.log_note);
    }
    // Whoever has the answer can find its line in the log.
    LogBatch::then([send = std::move(reply), answer = std::move(response)]() mutable { send(std::move(answer)); });
  }
};

Application::Application(Service& service, KeystoneConnector keystone)
    : service_(&service),
      meters_(std::make_unique<RequestMeters>(service.metrics())),
      authenticator_(std::move(keystone)),
      workers_("worker", std::max(service.config()->server.threads, 4U), kMaxWaitingWork, kSpareWorkers),
      large_body_worker_("large bodies", 1, kMaxWaitingWork),
      keystone_workers_("Keystone", kKeystoneThreads, kMaxWaitingForKeystone) {
  const auto returned = std::make_shared<std::promise<void>>();
  leases_returned_ = returned->get_future();
  lease_ = {this, [returned](Application* /*self*/) { returned->set_value(); }};
}

Application::~Application() {
  lease_.reset();
  leases_returned_.wait();
}

std::size_t Application::body_limit(const http::Request& head) const {
  const Route* route = find_route(head.method, path_of(head, *service_->config()));
  return route != nullptr && route->load == Load::kBulk ? kMaxBulkBody : kMaxBody;
}

Response Application::refuse(int status, const std::string& detail) {
  const std::string request_id = "req-" + Uuid::random().text();
  log(LogLevel::kInfo, "{} refused with {}: {}", request_id, status, detail);
  meters_->count("other", "other", status, 0);
  Response response = problem_response({status, detail}, request_id);
  response.headers.emplace_back("x-openstack-request-id", request_id);
  return response;
}

void Application::handle(http::Request request, http::Reply reply) {
  serve(std::move(request), std::move(reply), false);
}

bool Application::is_placements(const http::Request& request) const {
  return !is_own_path(path_of(request, *service_->config()));
}

void Application::rehearse(http::Request request, http::Reply reply) {
  serve(std::move(request), std::move(reply), true);
}

void Application::serve(http::Request request, http::Reply reply, bool rehearsal) {
  const auto exchange = std::make_shared<Exchange>(
      Exchange{lease_, Call{*service_, service_->config(), std::move(request), Uuid::random()}, std::move(reply),
               meters_.get()});
  exchange->rehearsal = rehearsal;
  Call& call = exchange->call;
  call.path = path_of(call.request, *call.config);
  call.prefix = prefix_of(call);
  if (const auto mark = call.request.target.find('?'); mark != std::string::npos)
    call.query = parse_query(std::string_view(call.request.target).substr(mark + 1));
  const auto note = [&](const auto* route) {
    if (route == nullptr) return;
    exchange->method = route->method;
    exchange->pattern = route->pattern;
    exchange->is_slow = route->load != Load::kQuick;
  };
  if (is_own_path(call.path)) {
    note(exchange->route = find_route(call.request.method, call.path));
    exchange->is_slow |= call.parameter("preempt").has_value();  // It may search for victims.
  } else {
    note(placement::find_route(call.request.method, call.path));
  }
  admit(exchange, Waiting::kForbidden);
}

void Application::admit(const std::shared_ptr<Exchange>& exchange, Waiting waiting) {
  Call& call = exchange->call;
  try {
    throw_if_cancelled(call.request.cancellation);
    if (needs_identity(call, exchange->route)) {
      const bool is_external = exchange->route != nullptr && exchange->route->access == Access::kExternal &&
                               call.config->auth.strategy != AuthStrategy::kNone;
      auto identity = is_external ? admit_external(call) : authenticator_.authenticate(call, waiting);
      if (!identity) {
        if (keystone_workers_.post([this, exchange] { admit(exchange, Waiting::kAllowed); })) return;
        fail(Fault::kUnavailable, "Too many requests are waiting for Keystone; try again shortly.");
      }
      call.identity = std::move(*identity);
    }
  } catch (...) {
    exchange->finish(std::current_exception());
    return;
  }
  if (is_over_its_rate(*exchange)) return;
  // Nova sends no consistency token, so another replica's last write must be here before anything is read.
  if (service_->replicas().are_possible() && needs_ledger(call)) {
    service_->writer().when_current(
        [this, exchange](const std::exception_ptr& error) { error ? exchange->finish(error) : start(exchange); });
  } else {
    start(exchange);
  }
}

bool Application::is_over_its_rate(Exchange& exchange) {
  const Call& call = exchange.call;
  const RateLimit& limit = call.config->rate_limit;
  // In shadow mode the old Placement has answered already, and berth must follow.
  if (limit.per_second == 0 || call.path == "/healthz" || limit.exempt.contains(call.request.peer.address) ||
      (!call.config->shadow.url.empty() && !is_own_path(call.path)))
    return false;
  const double wait = rate_limiter_.admit(client_of(call), running_for_.seconds(), limit.per_second, limit.burst);
  if (wait == 0) return false;
  const Problem problem{429,
                        fmt::format("A client may send {} requests a second. Nothing was changed.", limit.per_second)};
  exchange.response =
      is_own_path(call.path) ? problem_response(problem, call.request_id()) : placement::error_response(call, problem);
  exchange.response.headers.emplace_back("retry-after", fmt::format("{:.0f}", std::ceil(wait)));
  exchange.finish(nullptr);
  return true;
}

void Application::start(const std::shared_ptr<Exchange>& exchange) {
  const std::size_t size = exchange->call.request.body.size();
  if (size > kLargeBody) {
    if (!large_body_worker_.post([this, exchange] { run_to_end(exchange); }, client_of(exchange->call)))
      exchange->finish(too_many_waiting());
  } else if (exchange->is_slow || size > kMaxInlineBody) {
    if (!workers_.post([this, exchange] { run(exchange); }, client_of(exchange->call)))
      exchange->finish(too_many_waiting());
  } else {
    run(exchange);
  }
}

// Or parsed bodies would pile up before the writer.
void Application::run_to_end(const std::shared_ptr<Exchange>& exchange) {
  const auto answered = std::make_shared<std::promise<void>>();
  const auto end = answered->get_future();
  exchange->reply = [answered, send = std::move(exchange->reply)](Response response) {
    send(std::move(response));
    answered->set_value();
  };
  run(exchange);
  end.wait();
}

void Application::run(const std::shared_ptr<Exchange>& exchange) {
  try {
    Call& call = exchange->call;
    const CancellationScope cancellation(call.request.cancellation);
    throw_if_cancelled();
    const std::string_view user = loggable_user(call);
    call.origin = {user != "-" ? std::string(user) : call.request.peer.address,
                   fmt::format("{} {}", exchange->method, exchange->pattern), call.id};
    Outcome outcome = dispatch(exchange->call, exchange->route);
    if (auto* deferred = std::get_if<Deferred>(&outcome)) {
      if (deferred->queues_body) exchange->reserve_body();
      deferred->start([exchange](const std::exception_ptr& error, Response response) {
        exchange->response = std::move(response);
        exchange->finish(error);
      });
      return;
    }
    auto* job = std::get_if<WriteJob>(&outcome);
    if (job != nullptr && !exchange->rehearsal) {
      exchange->reserve_body();
      service_->writer().submit(
          [&call, &response = exchange->response, write = std::move(*job)](Transaction& transaction) {
            throw_if_cancelled(call.request.cancellation);
            transaction.events().origin = call.origin;
            if (call.path.starts_with("/v1/workloads/"))
              transaction.events().origin.workload = call.arguments.at(0).substr(0, kMaxNameLength);
            response = write(transaction);
          },
          [exchange](const std::exception_ptr& error) { exchange->finish(error); });
      return;
    }
    exchange->response = job != nullptr ? exchange->call.rehearse(*job) : std::get<Response>(std::move(outcome));
  } catch (...) {
    exchange->finish(std::current_exception());
    return;
  }
  exchange->finish(nullptr);
}

}  // namespace berth
