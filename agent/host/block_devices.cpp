#include "agent/host/block_devices.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"

namespace berth::agent {
namespace {

void add_beneath(const std::filesystem::path& folder, std::set<std::string>& devices) {
  std::error_code absent;
  for (const auto& lower : std::filesystem::directory_iterator(folder / "slaves", absent)) {
    // Cgroups count a partition's bytes under its disk.
    const auto disk = path_exists(lower.path() / "partition") ? lower.path() / ".." : lower.path();
    if (devices.emplace(trim(read_text(disk / "dev"))).second) add_beneath(disk, devices);
  }
}

}  // namespace

const std::set<std::string>& BlockDevices::beneath(const std::string& device) {
  const auto [known, is_new] = beneath_.try_emplace(device);
  if (is_new) add_beneath(root_ + "/sys/dev/block/" + device, known->second);
  return known->second;
}

double BlockDevices::bytes_in(std::string_view text) {
  std::map<std::string, double> own;
  for (const std::string_view line : split(text, '\n')) {
    double bytes = kMissing;
    // In the spellings of v2 and of v1.
    for (const std::string_view key : {"rbytes=", "wbytes=", "Read ", "Write "}) add_to(bytes, number_after(line, key));
    if (!std::isnan(bytes)) own[std::string(line.substr(0, line.find(' ')))] += bytes;
  }
  // From the top down, so that each device keeps only what did not come through another.
  std::vector<std::string> devices;
  for (const auto& entry : own) devices.push_back(entry.first);
  std::ranges::sort(devices, std::greater(), [this](const std::string& device) { return beneath(device).size(); });
  double sum = kMissing;
  for (const std::string& device : devices) {
    const double bytes = std::max(own[device], 0.0);
    add_to(sum, bytes);
    for (const std::string& lower : beneath(device)) own[lower] -= bytes;
  }
  return sum;
}

}  // namespace berth::agent
