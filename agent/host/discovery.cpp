#include "agent/host/discovery.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <optional>

#include "agent/host/libvirt.h"
#include "base/error.h"
#include "base/text.h"
#include "base/uuid.h"

namespace berth::agent {
namespace {

constexpr int kDeepestCgroup = 8;

// One name that the server cannot take would cost every workload its registration.
bool is_reportable(std::string_view name) {
  return !name.empty() && name.size() <= 255 && is_utf8(name) && std::ranges::none_of(name, is_control);
}

// The cgroupfs driver writes pod<uid>; the systemd driver kubepods-<class>-pod<uid, with underscores>.slice.
std::optional<Uuid> pod_uid(std::string_view cgroup, std::string_view leaf) {
  const auto at = leaf.rfind("pod");
  if (cgroup.find("kubepods") == std::string_view::npos || at == std::string_view::npos) return std::nullopt;
  std::string uid(leaf.substr(at + 3));
  if (uid.ends_with(".slice")) uid.resize(uid.rfind('.'));
  std::ranges::replace(uid, '_', '-');
  return Uuid::parse(uid);
}

// With systemd, and without.
bool is_machine(std::string_view leaf) { return leaf.starts_with("machine-qemu") || leaf.ends_with(".libvirt-qemu"); }

// The first value of an option such as "guest=web,debug-threads=on", whose key may be left out.
std::string_view first_value(std::string_view option) {
  option = option.substr(0, option.find(','));
  return option.substr(option.find('=') + 1);
}

class Search {
 public:
  Search(const std::string& root, const Cgroups& cgroups, const Wanted& wanted)
      : root_(&root), cgroups_(&cgroups), wanted_(&wanted) {}

  void walk(const std::string& tree, const std::string& parent, int depth) {
    for (const std::string& leaf : subfolders(tree + parent)) {
      const std::string cgroup = parent + "/" + leaf;
      if (taken_.contains(cgroup) || take(cgroup, leaf)) {
        taken_.insert(cgroup);
      } else if (depth < kDeepestCgroup) {
        walk(tree, cgroup, depth + 1);
      }
    }
  }

  std::map<std::string, Found> result() && { return std::move(found_); }

 private:
  // Returns whether the search ends here: what lies inside a workload is part of it.
  bool take(const std::string& cgroup, const std::string& leaf) {
    for (const auto& [name, pattern] : wanted_->named) {
      // Backslashes are common in systemd's names.
      if (fnmatch(pattern.c_str(), cgroup.c_str(), FNM_PATHNAME | FNM_NOESCAPE) != 0) continue;
      add(name.empty() ? leaf : name, {cgroup});
      return true;
    }
    if (is_machine(leaf)) {
      if (wanted_->machines) take_machine(cgroup);
      return wanted_->machines;
    }
    if (const auto uid = pod_uid(cgroup, leaf)) {
      if (wanted_->pods) add(uid->text(), {.cgroup = cgroup, .has_owner = true});
      return wanted_->pods;
    }
    const bool is_job = leaf.ends_with(".scope") && leaf != "init.scope" && !leaf.starts_with("session-") &&
                        cgroup.find("kubepods") == std::string::npos;
    if (is_job && wanted_->scopes) add(leaf.substr(0, leaf.rfind('.')), {cgroup});
    return is_job && wanted_->scopes;
  }

  // The cgroup's name holds only a shortened domain name. QEMU's command line has the UUID, and anyone may read it.
  void take_machine(const std::string& cgroup) {
    for (const std::string& pid : processes_in(cgroups_->folders(cgroup))) {
      const std::string command = read_text(*root_ + "/proc/" + pid + "/cmdline");
      const auto arguments = split(command, '\0');
      const auto option = [&](std::string_view flag) {
        const auto at = std::ranges::find(arguments, flag);
        return arguments.end() - at > 1 ? first_value(*std::next(at)) : std::string_view();
      };
      const auto uuid = Uuid::parse(option("-uuid"));
      if (!uuid) continue;
      const MachineStatus status =
          parse_machine_status(read_text(fmt::format("{}/run/libvirt/qemu/{}.xml", *root_, option("-name"))));
      if (!status.runs_elsewhere)
        add(uuid->text(), {cgroup, true, leading_number(option("-smp")), status.taps, true, status.has_network_disk});
      return;
    }
  }

  void add(const std::string& name, Found found) {
    if (is_reportable(name)) found_.emplace(name, std::move(found));
  }

  const std::string* root_;
  const Cgroups* cgroups_;
  const Wanted* wanted_;
  std::set<std::string> taken_;
  std::map<std::string, Found> found_;
};

}  // namespace

NamedCgroup NamedCgroup::parse(std::string_view text) {
  const auto equals = text.find('=');
  NamedCgroup named;
  if (equals != std::string_view::npos) {
    named.name = text.substr(0, equals);
    if (!is_reportable(named.name)) invalid("--cgroup {}: a name has 1 to 255 printable characters", quote(text));
  }
  std::string_view path = text.substr(equals + 1);
  constexpr std::string_view kMount = "/sys/fs/cgroup/";
  const bool is_folder = path.starts_with(kMount);
  if (is_folder) path.remove_prefix(kMount.size());
  auto parts = split_list(path, "/");
  constexpr std::array<std::string_view, 6> kTrees{"unified", "cpu", "cpuacct", "cpu,cpuacct", "blkio", "systemd"};
  if (is_folder && parts.size() > 1 && std::ranges::count(kTrees, parts[0]) > 0) parts.erase(parts.begin());
  if (parts.empty() || parts.size() > kDeepestCgroup || std::ranges::count(parts, "..") > 0) {
    invalid("--cgroup {}: expected a path 1 to {} levels below the root cgroup, such as jobs/web", quote(text),
            kDeepestCgroup);
  }
  if (!named.name.empty() && path.find_first_of("*?[") != std::string_view::npos) {
    invalid("--cgroup {}: one name cannot stand for a pattern", quote(text));
  }
  named.pattern = "/" + join(parts, "/");
  return named;
}

std::map<std::string, Found> discover(const std::string& root, const Cgroups& cgroups, const Wanted& wanted) {
  Search search(root, cgroups, wanted);
  for (const std::string& tree : cgroups.trees()) search.walk(tree, "", 1);
  return std::move(search).result();
}

}  // namespace berth::agent
