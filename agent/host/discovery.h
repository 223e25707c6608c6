// Finds a host's workloads among its cgroups.
#pragma once

#include <map>

#include "agent/host/cgroups.h"

namespace berth::agent {

struct NamedCgroup {
  std::string name;     // Empty: each match goes by its folder's name.
  std::string pattern;  // A cgroup, perhaps with the shell's wildcards.

  // Reads [NAME=]PATH. Throws Error.
  static NamedCgroup parse(std::string_view text);
};

struct Wanted {
  bool machines = false;
  bool pods = false;
  bool scopes = false;
  std::vector<NamedCgroup> named;
};

struct Found {
  std::string cgroup;
  // Machines and pods belong to Nova and Kubernetes, which record them in the ledger themselves.
  bool has_owner = false;
  double vcpus = kMissing;
  std::set<std::string> taps;  // A machine's network interfaces on the host.
  bool is_machine = false;
  bool has_network_disk = false;
};

// By the name under which each is reported.
std::map<std::string, Found> discover(const std::string& root, const Cgroups& cgroups, const Wanted& wanted);

}  // namespace berth::agent
