#include "http/client.h"

#include <optional>
#include <utility>

#include "base/error.h"
#include "base/secrecy.h"
#include "base/text.h"
#include "http/channel.h"
#include "http/client_tls.h"
#include "http/parser.h"
#include "http/wire.h"

namespace berth::http {
namespace {

constexpr std::size_t kMaxResponseBytes = std::size_t{1} << 30U;

bool is_idempotent(std::string_view method) {
  return method == "GET" || method == "HEAD" || method == "PUT" || method == "DELETE" || method == "OPTIONS";
}

// A server or its proxy may repeat the token that it refuses, and callers show what a refusal says.
Response without_token(Response response, const Request& request) {
  constexpr std::size_t kShortestToken = 8;  // Under noauth2 a token is a mere word, such as "admin".
  if (response.status < 300) return response;
  for (const auto& [name, value] : request.headers) {
    if (name != "x-auth-token" && name != "authorization") continue;
    const std::string_view token = std::string_view(value).substr(value.rfind(' ') + 1);
    if (token.size() >= kShortestToken) response.body = hide_secret(std::move(response.body), token);
  }
  return response;
}

}  // namespace

class Client::Impl {
 public:
  Impl(const std::string& url, const ClientOptions& options)
      : url_(parse_url(url)), timeout_(options.timeout), channel_(deadline_, options.stop) {
    if (url_.tls) tls_ = make_client_tls(options);
  }

  Response send(const Request& request, std::function<void(std::string_view)> take) {
    take_ = std::move(take);
    const std::string wire = format_request(request);
    deadline_ = Channel::Clock::now() + timeout_;
    try {
      if (auto response = try_kept_connection(request, wire)) return std::move(*response);
      channel_.open(url_, tls_.get());
      return exchange(request, wire);
    } catch (const Failure& failure) {
      channel_.close();
      fail(Fault::kUnavailable, "no response from {}://{}: {}", url_.tls ? "https" : "http", url_.authority,
           failure.what());
    } catch (...) {
      channel_.close();  // The rest of the response is still on its way.
      throw;
    }
  }

 private:
  [[nodiscard]] std::string format_request(const Request& request) const {
    const std::string target = url_.prefix + (request.target.empty() ? "/" : request.target);
    if (!is_one_word(request.method) || !is_one_word(target)) {
      invalid("cannot send {} {}: spaces and control characters must be encoded", quote(request.method),
              quote(target.substr(0, target.find('?'))));
    }
    std::string wire = fmt::format("{} {} HTTP/1.1\r\n", request.method, target);
    if (!find_header(request.headers, "host")) wire += fmt::format("host: {}\r\n", url_.authority);
    append_headers(wire, request.headers);
    if (!request.body.empty() || request.method == "POST" || request.method == "PUT" || request.method == "PATCH") {
      wire += fmt::format("content-length: {}\r\n", request.body.size());
    }
    wire.append("\r\n").append(request.body);
    return wire;
  }

  // Nothing if the request should go over a new connection.
  std::optional<Response> try_kept_connection(const Request& request, std::string_view wire) {
    if (!channel_.is_reusable()) return std::nullopt;
    try {
      return exchange(request, wire);
    } catch (const Disconnected&) {
      // The server may have closed it as idle just now, but it may also have acted on the request.
      if (response_began_ || !is_idempotent(request.method)) throw;
      return std::nullopt;
    }
  }

  Response exchange(const Request& request, std::string_view wire) {
    response_began_ = false;
    unparsed_.clear();
    bool sent_whole = true;
    try {
      channel_.write(wire);
    } catch (const Disconnected&) {
      sent_whole = false;  // The server may have said why before it hung up.
    }
    while (true) {
      Response response;
      Parser<Response> parser(response);
      parser.skip(request.method == "HEAD");
      while (!parser.is_done()) {
        parse_or_receive(parser);
        if (take_ && response.status == 200 && !response.body.empty()) take_(std::exchange(response.body, {}));
        if (response.body.size() > kMaxResponseBytes) throw Failure("the response is larger than 1 GiB");
      }
      if (response.status < 200) continue;
      if (!sent_whole || !parser.keep_alive() || !unparsed_.empty()) channel_.close();
      return without_token(std::move(response), request);
    }
  }

  void parse_or_receive(Parser<Response>& parser) {
    boost::system::error_code error = boost::beast::http::error::need_more;
    if (!unparsed_.empty()) {
      error = {};
      unparsed_.erase(0, parser.put(boost::asio::const_buffer(unparsed_.data(), unparsed_.size()), error));
    }
    if (!error) return;
    if (error != boost::beast::http::error::need_more) throw Failure("malformed HTTP: " + error.message());
    if (unparsed_.size() > kMaxHeadBytes) throw Failure("malformed HTTP: a header does not end");
    const std::string_view bytes = channel_.read();
    if (!bytes.empty()) {
      response_began_ = true;
      unparsed_ += bytes;
    } else if (parser.is_header_done() && parser.need_eof()) {
      parser.put_eof(error);
      if (error) throw Disconnected("the response was cut short");
    } else {
      throw Disconnected("the server closed the connection");
    }
  }

  Url url_;
  std::chrono::milliseconds timeout_;
  TlsContext tls_{nullptr, SSL_CTX_free};
  Channel::Clock::time_point deadline_;
  Channel channel_;
  std::function<void(std::string_view)> take_;  // Empty unless the body is streamed.
  std::string unparsed_;
  bool response_began_ = false;
};

Client::Client(const std::string& url, const ClientOptions& options) : impl_(std::make_unique<Impl>(url, options)) {}
Client::~Client() = default;
Client::Client(Client&&) noexcept = default;
Client& Client::operator=(Client&&) noexcept = default;

Response Client::send(const Request& request) { return impl_->send(request, {}); }

Response Client::stream(const Request& request, const std::function<void(std::string_view)>& take) {
  return impl_->send(request, take);
}

}  // namespace berth::http
