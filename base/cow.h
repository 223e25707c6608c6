// A shared, copy-on-write value: what makes a snapshot of the fleet cheap.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace berth {

// Copies share one value, and may be used from different threads. It is not a std::shared_ptr because
// `use_count()` gives no ordering, and `edit()` needs the last reader's reads to come before its own writes.
template <typename T>
class Cow {
 public:
  Cow() = default;
  explicit Cow(T value) : box_(new Box{std::move(value)}) {}
  Cow(const Cow& other) noexcept : box_(other.box_) {
    if (box_ != nullptr) box_->owners.fetch_add(1, std::memory_order_relaxed);
  }
  Cow(Cow&& other) noexcept : box_(std::exchange(other.box_, nullptr)) {}
  Cow& operator=(Cow other) noexcept {
    std::swap(box_, other.box_);
    return *this;
  }
  ~Cow() { release(box_); }

  explicit operator bool() const { return box_ != nullptr; }
  [[nodiscard]] const T* get() const { return box_ != nullptr ? &box_->value : nullptr; }
  const T& operator*() const { return box_->value; }
  const T* operator->() const { return &box_->value; }

  // The value, made private to this owner first; a default one if there was none.
  T& edit() {
    if (box_ == nullptr) {
      box_ = new Box{};
    } else if (box_->owners.load(std::memory_order_acquire) != 1) {
      release(std::exchange(box_, new Box{box_->value}));
    }
    return box_->value;
  }

 private:
  struct Box {
    T value;
    std::atomic<std::uint32_t> owners{1};
  };

  // Out of line because GCC, seeing two owners go, reports a use after free.
  [[gnu::noinline]] static void destroy(Box* box) { delete box; }
  static void release(Box* box) {
    if (box != nullptr && box->owners.fetch_sub(1, std::memory_order_acq_rel) == 1) destroy(box);
  }

  Box* box_ = nullptr;
};

}  // namespace berth
