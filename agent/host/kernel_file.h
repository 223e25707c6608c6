// Reading /proc and /sys. What cannot be read is empty or NaN, never an error: files come and go with their processes.
#pragma once

#include <cmath>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace berth::agent {

inline constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

// A sum stays missing until it has a part that is not.
inline void add_to(double& sum, double part) {
  if (!std::isnan(part)) sum = std::isnan(sum) ? part : sum + part;
}

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  static Descriptor open(const std::string& path);
  ~Descriptor();
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }

  explicit operator bool() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }
  // Whether keeping it leaves enough under the process's limit for sockets and passing reads.
  [[nodiscard]] bool may_be_kept() const;

 private:
  int number_;
};

// A file that is read again and again. It stays open while descriptors last, as opening costs more than reading.
class KernelFile {
 public:
  KernelFile() = default;
  explicit KernelFile(std::string path) : path_(std::move(path)) {}

  std::string read();

 private:
  std::string path_;
  Descriptor kept_;
};

std::string read_text(const std::string& path);
std::string read_link(const std::string& path);
bool path_exists(const std::string& path);
// Names, in order. Links are not followed.
std::vector<std::string> subfolders(const std::string& path);

// The pieces between blanks and line ends.
std::vector<std::string_view> words(std::string_view text);
// The whole number that starts the text, after any blanks.
double leading_number(std::string_view text);
// The number after the first `key` that starts a word.
double number_after(std::string_view text, std::string_view key);
// Expands a list such as 0-3,8.
std::vector<int> cpu_list(std::string_view text);

}  // namespace berth::agent
