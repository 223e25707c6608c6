// Ends long work early, once nobody wants its result.
#pragma once

#include <stop_token>

namespace berth {

// While it lives, this thread's work is cancelled by the token.
class CancellationScope {
 public:
  explicit CancellationScope(std::stop_token token);
  ~CancellationScope();
  CancellationScope(const CancellationScope&) = delete;
  CancellationScope& operator=(const CancellationScope&) = delete;

 private:
  std::stop_token outer_;
};

// These throw Error (unavailable). Call them only where nothing has been changed yet.
void throw_if_cancelled();
void throw_if_cancelled(const std::stop_token& token);

}  // namespace berth
