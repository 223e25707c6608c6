#include "base/cancellation.h"

#include "base/error.h"

namespace berth {
namespace {

thread_local std::stop_token token_in_force;

}  // namespace

CancellationScope::CancellationScope(std::stop_token token) : outer_(std::exchange(token_in_force, std::move(token))) {}

CancellationScope::~CancellationScope() { token_in_force = std::move(outer_); }

void throw_if_cancelled() { throw_if_cancelled(token_in_force); }

void throw_if_cancelled(const std::stop_token& token) {
  if (!token.stop_requested()) return;
  throw Error(Fault::kUnavailable, "The server is stopping, or the client has hung up. Nothing was changed.",
              "berth.cancelled");
}

}  // namespace berth
