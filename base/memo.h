// Text that is derived from an immutable value, and made when a reader first wants it.
#pragma once

#include <atomic>
#include <memory>
#include <string>

namespace berth {

// `get` is safe on any thread. A copy starts empty, since it is about to differ.
class Memo {
 public:
  Memo() = default;
  Memo(const Memo& /*other*/) {}
  Memo& operator=(const Memo& other) {
    if (this != &other) forget();
    return *this;
  }
  ~Memo() { forget(); }

  template <typename Make>
  const std::string& get(const Make& make) const {
    const std::string* known = text_.load(std::memory_order_acquire);
    if (known != nullptr) return *known;
    auto made = std::make_unique<std::string>(make());
    made->shrink_to_fit();
    return text_.compare_exchange_strong(known, made.get(), std::memory_order_acq_rel) ? *made.release() : *known;
  }

  // For the value's only owner.
  void forget() {
    if (text_.load(std::memory_order_acquire) != nullptr) delete text_.exchange(nullptr);
  }

 private:
  mutable std::atomic<const std::string*> text_ = nullptr;
};

}  // namespace berth
