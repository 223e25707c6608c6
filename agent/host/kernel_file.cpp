#include "agent/host/kernel_file.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <memory>

#include "base/text.h"

namespace berth::agent {
namespace {

constexpr std::size_t kLargestKernelFile = std::size_t{16} << 20;
constexpr rlim_t kSpareDescriptors = 32;
constexpr double kMostCpus = 65'536;

// The kernel hands out lists a page of whole lines at a time, so only a read well short of a page is surely the last.
std::string read_from_start(const Descriptor& file) {
  constexpr ssize_t kSurelyLast = 2048;
  std::string text;
  std::array<char, 8192> block;
  while (file && text.size() < kLargestKernelFile) {
    const ssize_t got = pread(file.number(), block.data(), block.size(), static_cast<off_t>(text.size()));
    if (got < 0) return {};
    text.append(block.data(), static_cast<std::size_t>(got));
    if (got < kSurelyLast) break;
  }
  return text;
}

// Where the text goes on after the first `key` that starts a word.
std::size_t past_key(std::string_view text, std::string_view key) {
  for (auto at = text.find(key); at != std::string_view::npos; at = text.find(key, at + 1)) {
    if (at == 0 || text[at - 1] == ' ' || text[at - 1] == '\n') return at + key.size();
  }
  return std::string_view::npos;
}

}  // namespace

Descriptor Descriptor::open(const std::string& path) { return Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC)); }

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

// The kernel gives out the lowest free number, so the number tells how many are taken.
bool Descriptor::may_be_kept() const {
  rlimit limit{};
  return number_ >= 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
         static_cast<rlim_t>(number_) + kSpareDescriptors < limit.rlim_cur;
}

std::string KernelFile::read() {
  if (path_.empty()) return {};
  const bool was_open = static_cast<bool>(kept_);
  if (!was_open) kept_ = Descriptor::open(path_);
  std::string text = read_from_start(kept_);
  if (text.empty() || (!was_open && !kept_.may_be_kept())) kept_ = Descriptor();
  return text;
}

std::string read_text(const std::string& path) { return read_from_start(Descriptor::open(path)); }

std::string read_link(const std::string& path) {
  std::error_code absent;
  return std::filesystem::read_symlink(path, absent).string();
}

bool path_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

std::vector<std::string> subfolders(const std::string& path) {
  std::vector<std::string> names;
  const auto close_folder = [](DIR* folder) { closedir(folder); };
  // Not std::filesystem, which builds a path for each of a cgroup's dozens of files.
  const std::unique_ptr<DIR, decltype(close_folder)> folder(opendir(path.c_str()));
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (entry->d_type == DT_DIR && name != "." && name != "..") names.emplace_back(name);
  }
  std::ranges::sort(names);
  return names;
}

std::vector<std::string_view> words(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\n";
  std::vector<std::string_view> found;
  for (auto at = text.find_first_not_of(kBlanks); at != std::string_view::npos;) {
    const auto end = text.find_first_of(kBlanks, at);
    found.push_back(text.substr(at, end - at));
    at = text.find_first_not_of(kBlanks, end);
  }
  return found;
}

double leading_number(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  std::uint64_t number = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number);
  return result.ec == std::errc() ? static_cast<double>(number) : kMissing;
}

double number_after(std::string_view text, std::string_view key) {
  const auto at = past_key(text, key);
  return at == std::string_view::npos ? kMissing : leading_number(text.substr(at));
}

std::vector<int> cpu_list(std::string_view text) {
  std::vector<int> cpus;
  for (const std::string_view range : split(text, ',')) {
    const double first = leading_number(range);
    const auto dash = range.find('-');
    const double last = dash == std::string_view::npos ? first : leading_number(range.substr(dash + 1));
    if (!(first <= last && last < kMostCpus)) return {};
    if (static_cast<double>(cpus.size()) + last - first >= kMostCpus) return {};  // Its ranges overlap.
    for (int cpu = static_cast<int>(first); cpu <= static_cast<int>(last); ++cpu) cpus.push_back(cpu);
  }
  return cpus;
}

}  // namespace berth::agent
