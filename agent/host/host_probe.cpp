#include "agent/host/host_probe.h"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>

#include "base/text.h"

namespace berth::agent {

Interfaces parse_interfaces(std::string_view text) {
  Interfaces interfaces;
  for (const std::string_view line : split(text, '\n')) {
    const auto colon = line.rfind(':');
    if (colon == std::string_view::npos) continue;
    // Eight columns for what came in, then eight for what went out; each eight starts with bytes and packets.
    const auto cells = words(line.substr(colon + 1));
    if (cells.size() < 16) continue;
    interfaces[std::string(trim(line.substr(0, colon)))] = {leading_number(cells[0]), leading_number(cells[8]),
                                                            leading_number(cells[1]) + leading_number(cells[9])};
  }
  return interfaces;
}

double parse_stall_seconds(std::string_view text) {
  return text.starts_with("some ") ? number_after(text, "total=") / 1e6 : kMissing;
}

bool is_real_disk(std::string_view name) {
  constexpr std::array<std::string_view, 7> kOthers{"loop", "ram", "zram", "dm-", "md", "drbd", "bcache"};
  return std::ranges::none_of(kOthers, [&](std::string_view start) { return name.starts_with(start); });
}

HostProbe::HostProbe(std::string root, std::set<int> cpus)
    : root_(std::move(root)),
      cpus_(std::move(cpus)),
      stat_(root_ + "/proc/stat"),
      schedstat_(root_ + "/proc/schedstat"),
      vmstat_(root_ + "/proc/vmstat"),
      diskstats_(root_ + "/proc/diskstats"),
      net_dev_(root_ + "/proc/net/dev") {
  for (std::size_t at = 0; at < kStalledOn.size(); ++at) {
    pressure_[at] = KernelFile(root_ + "/proc/pressure/" + std::string(kStalledOn[at]));
  }
}

void HostProbe::survey() {
  const std::string meminfo = read_text(root_ + "/proc/meminfo");
  memory_bytes_ = 1024 * number_after(meminfo, "MemTotal:");
  memory_used_bytes_ = memory_bytes_ - (1024 * number_after(meminfo, "MemAvailable:"));
  if (std::isnan(physical_cores_)) {
    const std::string folder = root_ + "/sys/devices/system/cpu/";
    std::set<std::string> cores;
    for (const int cpu : cpu_list(read_text(folder + "online"))) {
      if (cpus_.empty() || cpus_.contains(cpu))
        cores.insert(read_text(fmt::format("{}cpu{}/topology/thread_siblings_list", folder, cpu)));
    }
    if (!cores.empty() && !cores.contains("")) physical_cores_ = static_cast<double>(cores.size());
  }
  disks_.clear();
  const std::string diskstats = diskstats_.read();
  for (const std::string_view line : split(diskstats, '\n')) {
    const auto cells = words(line);
    if (cells.size() < 3 || !is_real_disk(cells[2])) continue;
    // Partitions have no entry there.
    if (path_exists(root_ + "/sys/block/" + std::string(cells[2]))) disks_.emplace(cells[2]);
  }
  links_.clear();
  link_bytes_per_second_ = kMissing;
  const Interfaces interfaces = parse_interfaces(net_dev_.read());
  for (const auto& [name, traffic] : interfaces) {
    const std::string folder = root_ + "/sys/class/net/" + name;
    // An SR-IOV function, and its port on the card's switch, share the link of the physical one.
    const bool is_function = path_exists(folder + "/device/physfn") ||
                             fnmatch("*pf[0-9]*[vs]f[0-9]*", read_text(folder + "/phys_port_name").c_str(), 0) == 0;
    if (!path_exists(folder + "/device") || is_function) continue;
    links_.insert(name);
    const double megabits = leading_number(read_text(folder + "/speed"));
    if (megabits > 0) add_to(link_bytes_per_second_, megabits * 1e6 / 8);
  }
}

bool HostProbe::is_own_cpu(std::string_view line) const {
  if (!line.starts_with("cpu") || line.starts_with("cpu ")) return false;
  const double number = leading_number(line.substr(3));
  return number < std::numeric_limits<int>::max() && (cpus_.empty() || cpus_.contains(static_cast<int>(number)));
}

void HostProbe::read_cpus(HostCounters& host) {
  // Guests' time, which follows these, is part of user and nice already.
  enum Column : std::uint8_t { kUser = 1, kNice, kSystem, kIdle, kIoWait, kIrq, kSoftIrq, kSteal };
  const std::string text = stat_.read();
  for (const std::string_view line : split(text, '\n')) {
    if (!line.starts_with("cpu")) break;
    if (is_own_cpu(line)) add_to(host.cpus, 1);
    if (cpus_.empty() ? !line.starts_with("cpu ") : !is_own_cpu(line)) continue;
    const auto cells = words(line);
    if (cells.size() <= kSteal) continue;
    const auto ticks = static_cast<double>(sysconf(_SC_CLK_TCK));
    const auto seconds = [&](Column column) { return leading_number(cells[column]) / ticks; };
    const double busy =
        seconds(kUser) + seconds(kNice) + seconds(kSystem) + seconds(kIrq) + seconds(kSoftIrq) + seconds(kSteal);
    add_to(host.softirq_seconds, seconds(kSoftIrq));
    add_to(host.own.cpu_seconds, busy);
    add_to(host.all_cpu_seconds, busy + seconds(kIdle) + seconds(kIoWait));
  }
}

double HostProbe::read_run_delay_seconds() {
  constexpr std::size_t kWaitedNanoseconds = 8;
  double seconds = kMissing;
  const std::string text = schedstat_.read();
  for (const std::string_view line : split(text, '\n')) {
    if (!is_own_cpu(line)) continue;
    const auto cells = words(line);
    if (cells.size() > kWaitedNanoseconds) add_to(seconds, leading_number(cells[kWaitedNanoseconds]) / 1e9);
  }
  return seconds;
}

void HostProbe::read_disks(HostCounters& host) {
  enum Column : std::uint8_t { kName = 2, kSectorsRead = 5, kSectorsWritten = 9, kBusyMilliseconds = 12 };
  constexpr double kSectorBytes = 512;  // Whatever the device's own size.
  const std::string text = diskstats_.read();
  for (const std::string_view line : split(text, '\n')) {
    const auto cells = words(line);
    if (cells.size() <= kBusyMilliseconds || !disks_.contains(cells[kName])) continue;
    add_to(host.own.disk_bytes,
           kSectorBytes * (leading_number(cells[kSectorsRead]) + leading_number(cells[kSectorsWritten])));
    host.disk_busy_seconds.emplace(cells[kName], leading_number(cells[kBusyMilliseconds]) / 1e3);
  }
}

HostCounters HostProbe::read() {
  HostCounters host{
      .memory_bytes = memory_bytes_,
      .link_bytes_per_second = link_bytes_per_second_,
      .physical_cores = physical_cores_,
      .swapped_in_bytes = static_cast<double>(sysconf(_SC_PAGESIZE)) * number_after(vmstat_.read(), "pswpin "),
      .interfaces = parse_interfaces(net_dev_.read())};
  read_cpus(host);
  host.own.run_delay_seconds = read_run_delay_seconds();
  host.own.memory_used_bytes = memory_used_bytes_;
  read_disks(host);
  for (const auto& [name, traffic] : host.interfaces) {
    if (links_.contains(name)) host.own.network.add(traffic);
  }
  for (std::size_t at = 0; at < kStalledOn.size(); ++at) {
    host.own.stall_seconds[at] = parse_stall_seconds(pressure_[at].read());
  }
  return host;
}

}  // namespace berth::agent
