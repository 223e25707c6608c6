#pragma once

#include <algorithm>
#include <filesystem>
#include <set>

namespace berth {

// Counts by id, since a thread that was joined earlier may stay listed for a moment.
class ThreadWatch {
 public:
  [[nodiscard]] std::ptrdiff_t started() const {
    return std::ranges::count_if(running(), [this](const auto& thread) { return !earlier_.contains(thread); });
  }

 private:
  static std::set<std::filesystem::path> running() {
    return {std::filesystem::directory_iterator("/proc/self/task"), std::filesystem::directory_iterator()};
  }

  std::set<std::filesystem::path> earlier_ = running();
};

}  // namespace berth
