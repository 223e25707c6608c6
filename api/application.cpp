#include "api/application.h"

#include <map>

#include "api/auth/authenticator.h"
#include "core/text.h"
#include "service/clock.h"

namespace berth {
namespace {

constexpr std::size_t kMaxInlineBody = 32 << 10;
constexpr std::size_t kMaxWaitingWork = 256;

std::string_view path_of(const http::Request& request) {
  return std::string_view(request.target).substr(0, request.target.find('?'));
}

const Route* find_route(const http::Request& request) {
  const std::string_view method = request.method == "HEAD" ? "GET" : std::string_view(request.method);
  const std::string_view path = path_of(request);
  for (const Route& route : own_routes()) {
    if (route.method == method && match_path(route.pattern, path)) return &route;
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

Outcome dispatch(Call& call, const Route* route) {
  const bool is_public = route != nullptr && route->access == Access::kPublic;
  if (!is_public) call.identity = authenticate(call);
  if (route == nullptr) return no_such_route(call);
  if (!is_public) {
    authorise(call, route->access);
    reject_unknown_parameters(call, *route);
  }
  match_path(route->pattern, call.path, &call.arguments);
  return route->handler(call);
}

}  // namespace

class Application::Meters {
 public:
  explicit Meters(Metrics& metrics) : metrics_(&metrics) {}

  // `pattern` must be a route's own, so that callers cannot make new series.
  void count(std::string_view method, std::string_view pattern, int status, double seconds) {
    const std::scoped_lock lock(mutex_);
    const auto [found, is_new] = series_.try_emplace({method.data(), pattern.data(), status});
    if (is_new) {
      Metrics::Labels labels{{"method", std::string(method)}, {"route", std::string(pattern)}};
      found->second.second = metrics_->timer("request_duration_seconds", "Time to answer a request.", labels);
      labels["status"] = std::to_string(status);
      found->second.first = metrics_->counter("requests_total", "Requests answered.", labels);
    }
    found->second.first.add();
    found->second.second.observe(seconds);
  }

 private:
  Metrics* metrics_;
  std::mutex mutex_;
  std::map<std::tuple<const char*, const char*, int>, std::pair<Metrics::Counter, Metrics::Timer>> series_;
};

// It refers to no Application, since the writer may finish it later.
struct Application::Exchange {
  Call call;
  http::Reply reply;
  std::shared_ptr<Meters> meters;
  const Route* route = nullptr;
  Response response;
  Stopwatch watch;

  void finish(const std::exception_ptr& error) {
    const std::string request_id = call.request_id();
    if (error) {
      response = problem_response(problem_from(error, request_id), request_id);
    } else if (call.on_success) {
      call.on_success();
    }
    response.headers.emplace_back("x-openstack-request-id", request_id);
    const double seconds = watch.seconds();
    meters->count(route != nullptr ? route->method : "other", route != nullptr ? route->pattern : "other",
                  response.status, seconds);
    if (call.path != "/healthz" || response.status != 200) {
      log(LogLevel::kInfo, "{} {} {} {} {} {} {:.1f}ms", request_id, call.request.peer.address,
          call.identity.user.empty() ? "-" : call.identity.user, call.request.method, call.path.substr(0, 400),
          response.status, seconds * 1000);
    }
    reply(std::move(response));
  }
};

Application::Application(Service& service)
    : service_(&service),
      meters_(std::make_shared<Meters>(service.metrics())),
      workers_(std::max(service.config()->server.threads, 4U), kMaxWaitingWork) {}

std::size_t Application::body_limit(const http::Request& head) const {
  const Route* route = find_route(head);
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
  const auto exchange = std::make_shared<Exchange>(
      Exchange{Call{*service_, service_->config(), std::move(request), Uuid::random()}, std::move(reply), meters_});
  Call& call = exchange->call;
  call.path = path_of(call.request);
  if (call.path.size() < call.request.target.size())
    call.query = parse_query(call.request.target.substr(call.path.size() + 1));
  exchange->route = find_route(call.request);
  const bool is_slow = exchange->route != nullptr && exchange->route->load != Load::kQuick;
  if (!is_slow && call.request.body.size() <= kMaxInlineBody) {
    run(exchange);
  } else if (!workers_.post([this, exchange] { run(exchange); })) {
    exchange->finish(
        std::make_exception_ptr(Error(Fault::kUnavailable, "Too many requests are waiting; try again shortly.")));
  }
}

void Application::run(const std::shared_ptr<Exchange>& exchange) {
  Outcome outcome;
  try {
    outcome = dispatch(exchange->call, exchange->route);
  } catch (...) {
    exchange->finish(std::current_exception());
    return;
  }
  if (auto* response = std::get_if<Response>(&outcome)) {
    exchange->response = std::move(*response);
    exchange->finish(nullptr);
    return;
  }
  service_->writer().submit([&response = exchange->response, job = std::get<WriteJob>(std::move(outcome))](
                                Transaction& transaction) { response = job(transaction); },
                            [exchange](const std::exception_ptr& error) { exchange->finish(error); });
}

}  // namespace berth
