#include "agent/host/libvirt.h"

#include <netdb.h>
#include <unistd.h>

#include <array>
#include <memory>

#include "agent/host/kernel_file.h"

namespace berth::agent {
namespace {

// libvirt writes the file itself, always with the same quotes and order of attributes.
std::set<std::string> values_after(std::string_view xml, std::string_view start) {
  std::set<std::string> values;
  for (auto at = xml.find(start); at != std::string_view::npos; at = xml.find(start)) {
    xml.remove_prefix(at + start.size());
    values.emplace(xml.substr(0, xml.find('\'')));
  }
  return values;
}

}  // namespace

MachineStatus parse_machine_status(std::string_view xml) {
  const auto paused_for = values_after(xml, "<domstatus state='paused' reason='");
  // Disks have targets too, but no interface bears their names.
  return {.taps = values_after(xml, "<target dev='"),
          .has_network_disk = values_after(xml, "<disk type='").contains("network"),
          .runs_elsewhere = paused_for.contains("migration") || paused_for.contains("post-copy") ||
                            paused_for.contains("starting up")};
}

std::string host_name(const std::string& root) {
  std::array<char, 256> buffer{};
  gethostname(buffer.data(), buffer.size() - 1);
  std::string name = buffer.data();
  if (!path_exists(root + "/run/libvirt") || name.find('.') != std::string::npos) return name;
  const addrinfo hints{.ai_flags = AI_CANONNAME};
  addrinfo* found = nullptr;
  if (getaddrinfo(name.c_str(), nullptr, &hints, &found) != 0) return name;
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  const std::string canonical = found->ai_canonname != nullptr ? found->ai_canonname : name;
  return canonical.starts_with("localhost") ? name : canonical;
}

bool is_nova_host(const std::string& root) { return path_exists(root + "/var/lib/nova/instances"); }

}  // namespace berth::agent
