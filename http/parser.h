// Beast's parser, filling berth's own Request.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <utility>

#include <boost/beast/http/basic_parser.hpp>
#include <boost/version.hpp>

#include "base/text.h"
#include "http/message.h"

namespace berth::http {

inline constexpr std::size_t kMaxHeadBytes = std::size_t{64} * 1024;

// Parses one request. `put` stops after the head and after each piece of the body, so that the caller can
// apply its own limits.
class Parser final : public boost::beast::http::basic_parser<true> {
 public:
  explicit Parser(Request& message) : message_(message) {
    header_limit(kMaxHeadBytes);
    body_limit(std::numeric_limits<std::uint64_t>::max());
  }

  [[nodiscard]] bool is_http_1_0() const { return version_ == 10; }

 private:
  using Text = boost::beast::string_view;
  using Code = boost::system::error_code;

  static std::string_view view(Text text) { return {text.data(), text.size()}; }

  void on_request_impl(boost::beast::http::verb, Text method, Text target, int version, Code&) override {
    version_ = version;
    message_.method = view(method);
    message_.target = view(target);
  }

  void on_response_impl(int, Text, int, Code&) override {}

  // Trailers are dropped: they must not pass for headers that a proxy has checked.
  void on_field_impl(boost::beast::http::field, Text name, Text value, Code&) override {
    if (!head_done_) message_.headers.emplace_back(lower(view(name)), view(value));
  }
#if BOOST_VERSION >= 108800
  // Not marked `override`, since only the latest releases declare it.
  void on_trailer_field_impl(boost::beast::http::field, Text, Text, Code&) {}
#endif

  void on_header_impl(Code&) override { head_done_ = true; }
  void on_body_init_impl(const boost::optional<std::uint64_t>&, Code&) override {}
  void on_chunk_header_impl(std::uint64_t, Text, Code&) override {}
  void on_finish_impl(Code&) override {}

  std::size_t on_body_impl(Text piece, Code&) override {
    message_.body += view(piece);
    return piece.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t, Text piece, Code& code) override { return on_body_impl(piece, code); }

  Request& message_;
  int version_ = 11;
  bool head_done_ = false;
};

}  // namespace berth::http
