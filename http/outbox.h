// The bytes that a connection has yet to send, with no I/O. Only the server includes it.
#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include <boost/asio/buffer.hpp>

#include "http/allowance.h"
#include "http/wire.h"

namespace berth::http {

class Outbox {
 public:
  using Buffers = std::array<boost::asio::const_buffer, 2>;

  explicit Outbox(Allowance& allowance) : share_(allowance) {}

  // False, and nothing is added, if there is no memory in which a body so large could wait for its client.
  [[nodiscard]] bool add(Response& response, Framing framing) {
    const bool is_large = response.body.size() > Allowance::kFreeBytes && sends_body(response, framing);
    if (is_large && !share_.grow_to(response.body.size(), !framing.only_reads)) return false;
    framing.head_only = framing.head_only || is_large;
    append_response(start_, response, framing);
    if (is_large) large_body_ = std::move(response.body);
    return true;
  }

  void add_small(const Response& response, Framing framing) { append_response(start_, response, framing); }
  void add_continue() { start_ = "HTTP/1.1 100 Continue\r\n\r\n"; }

  [[nodiscard]] bool empty() const { return start_.empty(); }
  [[nodiscard]] const Allowance::Share& share() const { return share_; }

  [[nodiscard]] Buffers unsent() const {
    return {boost::asio::buffer(start_) + sent_,
            boost::asio::buffer(large_body_) + (sent_ - std::min(sent_, start_.size()))};
  }

  void sent(std::size_t bytes) {
    sent_ += bytes;
    if (sent_ == start_.size() + large_body_.size()) clear();
  }

  void clear() {
    start_.clear();
    if (start_.capacity() > Allowance::kFreeBytes) start_.shrink_to_fit();
    std::string().swap(large_body_);
    share_.release();
    sent_ = 0;
  }

 private:
  Allowance::Share share_;
  std::string start_;
  std::string large_body_;  // It follows `start_`, and is not copied there.
  std::size_t sent_ = 0;    // Of the two.
};

}  // namespace berth::http
