// Bounds the memory that many requests hold together.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>

namespace berth::http {

// Safe on any thread.
class Allowance {
 public:
  // A holding this small is never refused, so ordinary requests are served whatever others hold.
  static constexpr std::size_t kFreeBytes = std::size_t{16} << 10;
  static constexpr std::size_t kTotalBytes = std::size_t{192} << 20;
  // Large holdings stop short of the total, which leaves room for modest ones.
  static constexpr std::size_t kLargeFrom = std::size_t{2} << 20;
  static constexpr std::size_t kLargeBytes = std::size_t{132} << 20;

  // One holder's part, for one thread at a time.
  class Share {
   public:
    explicit Share(Allowance& allowance) : allowance_(&allowance) {}
    ~Share() { release(); }
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;

    // False, and no change, if there is no room. What is `urgent` may use the room that is kept for modest holdings.
    [[nodiscard]] bool grow_to(std::size_t bytes, bool urgent = false) {
      if (bytes <= kFreeBytes || bytes <= bytes_) return true;
      if (!allowance_->take(bytes_, bytes, urgent || bytes <= kLargeFrom ? kTotalBytes : kLargeBytes)) return false;
      bytes_ = bytes;
      return true;
    }

    void release() {
      if (bytes_ > 0) allowance_->held_ -= bytes_;
      bytes_ = 0;
    }

    // Whether it holds room of which another was refused just now.
    [[nodiscard]] bool is_wanted(std::chrono::steady_clock::time_point now) const {
      return bytes_ > 0 && now < allowance_->short_until_.load();
    }

   private:
    Allowance* allowance_;
    std::size_t bytes_ = 0;
  };

 private:
  static constexpr std::chrono::seconds kShortageLasts{2};
  // While others hold no more than this, a holding of any size is granted. Otherwise the largest could never be.
  static constexpr std::size_t kNearlyEmpty = std::size_t{16} << 20;

  bool take(std::size_t before, std::size_t after, std::size_t limit) {
    for (std::size_t held = held_; held - before <= kNearlyEmpty || held - before + after <= limit;) {
      if (held_.compare_exchange_weak(held, held - before + after)) return true;
    }
    short_until_ = std::chrono::steady_clock::now() + kShortageLasts;
    return false;
  }

  std::atomic<std::size_t> held_ = 0;
  std::atomic<std::chrono::steady_clock::time_point> short_until_;
};

}  // namespace berth::http
