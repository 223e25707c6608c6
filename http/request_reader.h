// Cuts a connection's bytes into requests and applies the limits, with no I/O. Only the server includes it.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>

#include "http/allowance.h"
#include "http/server.h"
#include "http/wire.h"

namespace berth::http {

inline constexpr std::size_t kMaxHeadBytes = std::size_t{64} * 1024;

struct Refusal {
  int status = 0;
  std::string detail;
};

class RequestReader {
 public:
  enum class Step : std::uint8_t { kNeedsBytes, kNeedsContinue, kComplete, kRefused };

  RequestReader(const Application& application, Allowance& allowance) : application_(application), share_(allowance) {}

  void begin_request(const Peer& peer) {
    request_ = {.peer = peer};
    parser_.emplace();
    parser_->header_limit(kMaxHeadBytes);
    parser_->body_limit(UINT64_MAX);  // The application sets it once it has seen the head.
    head_bytes_ = 0;
  }

  // Where to receive; then call `received`.
  boost::asio::mutable_buffer free_space() {
    const bool was_full = end_ == buffer_.size();
    std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
    end_ -= std::exchange(begin_, 0);
    if (was_full && buffer_.size() <= kMaxHeadBytes) buffer_.resize(buffer_.size() * 2);
    return {buffer_.data() + end_, buffer_.size() - end_};
  }

  void received(std::size_t bytes) { end_ += bytes; }

  Step advance() {
    while (!parser_->is_done()) {
      // RFC 9112, 2.2: some clients send an empty line after a body.
      while (!parser_->got_some() && has_unparsed_bytes() && is_line_end(buffer_[begin_])) ++begin_;
      if (!has_unparsed_bytes()) return Step::kNeedsBytes;
      const bool in_head = !parser_->is_header_done();
      if (!find_room(in_head)) return refuse(503, "too many large requests are under way; try again shortly");
      if (const auto step = parse_some(in_head)) return *step;
      if (const auto step = in_head && parser_->is_header_done() ? check_head() : std::nullopt) return *step;
      if (request_.body.size() > body_limit_) return refuse_body();
    }
    return Step::kComplete;
  }

  [[nodiscard]] bool has_unparsed_bytes() const { return begin_ < end_; }
  [[nodiscard]] bool inside_request() const { return parser_->got_some(); }
  [[nodiscard]] const Refusal& refusal() const { return refusal_; }
  [[nodiscard]] const Allowance::Share& share() const { return share_; }
  // Its memory still counts as this connection's, until `forget_request`.
  Request take_request() { return std::move(request_); }

  // Frees all but the bytes of later requests.
  void forget_request() {
    const Request forgotten = take_request();
    share_.release();
    if (buffer_.size() == kIdleBufferBytes) return;
    std::vector<char> rest(std::max(end_ - begin_, kIdleBufferBytes));
    std::copy(buffer_.data() + begin_, buffer_.data() + end_, rest.data());
    buffer_ = std::move(rest);
    end_ -= std::exchange(begin_, 0);
    std::ignore = share_.grow_to(buffer_.size(), true);  // If there is no room, `advance` will say so.
  }

  void forget_all() {
    begin_ = end_;
    forget_request();
  }

  [[nodiscard]] Framing framing() const {
    return {.head_only = parser_->get().method() == boost::beast::http::verb::head,
            .keep_alive = parser_->is_done() && parser_->keep_alive(),
            .http_1_0 = is_http_1_0(),
            .only_reads = parser_->get().method() == boost::beast::http::verb::get};
  }

 private:
  static constexpr std::size_t kIdleBufferBytes = 4096;
  static constexpr std::size_t kMaxHeaders = 128;  // Each takes far more memory than its shortest form has bytes.

  static bool is_line_end(char c) { return c == '\r' || c == '\n'; }
  [[nodiscard]] bool is_http_1_0() const { return parser_->get().version() == 10; }

  Step refuse(int status, std::string detail) {
    refusal_ = {status, std::move(detail)};
    return Step::kRefused;
  }

  Step refuse_body() { return refuse(413, fmt::format("the body is larger than the limit of {} bytes", body_limit_)); }

  // For what has arrived, never for what is merely announced: an announcement costs its sender nothing.
  bool find_room(bool in_head) {
    std::string& body = request_.body;
    const std::size_t others = buffer_.size() + head_bytes_;
    if (in_head) return share_.grow_to(others);
    const std::size_t most = parser_->content_length().value_or(body_limit_ + buffer_.size());
    const std::size_t needed = std::min(body.size() + (end_ - begin_), most);
    if (needed <= body.capacity()) return share_.grow_to(others + body.capacity());
    const std::size_t doubled = std::max(needed, 2 * body.capacity());
    // No small last step, which would copy the whole body once more.
    const std::size_t capacity = doubled > most / 4 * 3 ? most : doubled;
    if (!share_.grow_to(others + capacity)) return false;
    std::string larger;  // Reserving in `body` itself would at least double it.
    try {
      larger.reserve(capacity);
    } catch (const std::bad_alloc&) {
      return false;
    }
    larger.append(body).swap(body);
    return true;
  }

  std::optional<Step> parse_some(bool in_head) {
    namespace beast_http = boost::beast::http;
    boost::system::error_code error;
    std::size_t used = 0;
    std::string& body = request_.body;
    const std::size_t room = in_head ? 0 : std::min(end_ - begin_, body.capacity() - body.size());
    body.resize(body.size() + room);
    parser_->get().body() = {.data = body.data() + body.size() - room, .size = room};
    try {
      used = parser_->put(boost::asio::const_buffer(buffer_.data() + begin_, end_ - begin_), error);
    } catch (const std::length_error&) {  // Beast unfolds a continued header into a small fixed buffer.
      error = beast_http::error::header_limit;
    }
    body.resize(body.size() - parser_->get().body().size);
    begin_ += used;
    if (in_head) head_bytes_ += used;
    const bool starved = error == beast_http::error::need_more;
    const std::size_t waiting = starved ? end_ - begin_ : 0;
    if (error == beast_http::error::header_limit || (in_head && head_bytes_ + waiting > kMaxHeadBytes)) {
      return refuse(431, fmt::format("the headers are larger than the limit of {} bytes", kMaxHeadBytes));
    }
    // Trailers count too, since Beast keeps them.
    if (std::cmp_greater(std::distance(parser_->get().begin(), parser_->get().end()), kMaxHeaders))
      return refuse(431, fmt::format("there are more than {} headers", kMaxHeaders));
    if (waiting > kMaxHeadBytes) return refuse(400, "malformed HTTP: a chunk's header or trailer does not end");
    if (starved) return Step::kNeedsBytes;
    if (error == boost::beast::http::error::bad_content_length)
      return refuse(400, "malformed HTTP: the content-length header must be an integer");
    if (error) return refuse(400, "malformed HTTP: " + error.message());
    return std::nullopt;
  }

  std::optional<Step> check_head() {
    const auto text = [](boost::beast::string_view view) { return std::string_view(view.data(), view.size()); };
    request_.method = text(parser_->get().method_string());
    request_.target = text(parser_->get().target());
    // They are copied before the body is read, so that no trailer can pass for a header that a proxy has checked.
    for (const auto& field : parser_->get())
      request_.headers.emplace_back(lower(text(field.name_string())), text(field.value()));
    // A proxy in front must not be able to see the body end elsewhere (RFC 9112, 6.1).
    for (const auto& [name, value] : request_.headers) {
      if (name != "transfer-encoding") continue;
      if (!equal_ignoring_case(value, "chunked") || !parser_->chunked() || is_http_1_0() ||
          find_header(request_.headers, "content-length")) {
        return refuse(400, "malformed HTTP: Transfer-Encoding must be 'chunked', in HTTP/1.1, with no Content-Length");
      }
    }
    if (parser_->is_done()) return std::nullopt;
    body_limit_ = application_.body_limit(request_);
    if (parser_->content_length().value_or(0) > body_limit_) return refuse_body();
    const auto expect = find_header(request_.headers, "expect");
    if (expect && equal_ignoring_case(*expect, "100-continue") && !is_http_1_0()) return Step::kNeedsContinue;
    return std::nullopt;
  }

  const Application& application_;
  Allowance::Share share_;
  std::vector<char> buffer_ = std::vector<char>(kIdleBufferBytes);
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  Request request_;
  std::optional<boost::beast::http::request_parser<boost::beast::http::buffer_body>> parser_;
  std::size_t head_bytes_ = 0;
  std::size_t body_limit_ = 0;
  Refusal refusal_;
};

}  // namespace berth::http
