// A name that recurs across the fleet (a trait, a class, a zone), stored once and compared by address.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace berth {

// A value, safe on any thread. Names that nothing holds any more are freed, so refused requests leave none behind.
class Symbol {
 public:
  struct Entry {
    std::string text;
    std::uint32_t id = 0;
    std::atomic<std::uint32_t> holders{0};
  };

  Symbol() = default;  // The empty name.
  explicit Symbol(std::string_view text);
  Symbol(const Symbol& other) noexcept : entry_(other.entry_) {
    if (entry_ != nullptr) entry_->holders.fetch_add(1, std::memory_order_relaxed);
  }
  Symbol(Symbol&& other) noexcept : entry_(std::exchange(other.entry_, nullptr)) {}
  Symbol& operator=(Symbol other) noexcept {
    std::swap(entry_, other.entry_);
    return *this;
  }
  ~Symbol() {
    if (entry_ != nullptr) entry_->holders.fetch_sub(1, std::memory_order_release);
  }

  [[nodiscard]] bool empty() const { return entry_ == nullptr; }
  [[nodiscard]] std::string_view text() const { return empty() ? std::string_view() : entry_->text; }
  // For columns: 0 for the empty name, and unique among the symbols that exist. Never store it on disk.
  [[nodiscard]] std::uint32_t id() const { return empty() ? 0 : entry_->id; }

  bool operator==(const Symbol& other) const = default;
  // By text, so that order is the same in every process.
  bool operator<(const Symbol& other) const { return entry_ != other.entry_ && text() < other.text(); }

 private:
  Entry* entry_ = nullptr;
};

}  // namespace berth
