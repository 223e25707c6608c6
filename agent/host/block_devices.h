// A cgroup's disk bytes. The kernel lists them for an LVM or md device and again for the disks beneath it.
#pragma once

#include <map>
#include <set>

#include "agent/host/kernel_file.h"

namespace berth::agent {

class BlockDevices {
 public:
  explicit BlockDevices(std::string root) : root_(std::move(root)) {}

  // From the text of io.stat or blkio.throttle.io_service_bytes. NaN if it lists no device.
  double bytes_in(std::string_view text);
  void forget_stacks() { beneath_.clear(); }

 private:
  const std::set<std::string>& beneath(const std::string& device);

  std::string root_;
  std::map<std::string, std::set<std::string>> beneath_;  // By MAJOR:MINOR, at any depth.
};

}  // namespace berth::agent
