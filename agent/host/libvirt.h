// What libvirt says of this host and its machines.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace berth::agent {

struct MachineStatus {
  std::set<std::string> taps;     // Its network interfaces on the host.
  bool has_network_disk = false;  // QEMU itself talks to Ceph or iSCSI, so no block device counts the bytes.
  bool runs_elsewhere = false;    // It is this host's end of a migration, and the other end runs.
};

// The text of a running domain's status file.
MachineStatus parse_machine_status(std::string_view xml);

// The kernel's name, or where libvirt runs its name for the host, after which Nova names its provider.
std::string host_name(const std::string& root);
// Nova cannot create its provider once the name is taken.
bool is_nova_host(const std::string& root);

}  // namespace berth::agent
