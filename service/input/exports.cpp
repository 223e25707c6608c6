#include "service/input/exports.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace berth {
namespace {

// RVTools heads a column as it shows it or, with an option, by its name in its database.
constexpr std::array<Synonyms, 9> kRvtoolsHosts{{{"name", "host vhostname"},
                                                 {"vcpu", "#_cores vhostnumcpucores"},
                                                 {"memory_mb", "#_memory vhostmemorysize"},
                                                 {"vcpus_used", "#_vcpus vhostvcpus"},
                                                 {"maintenance", "in_maintenance_mode vhostinmaintenancemode"},
                                                 {"quarantine", "in_quarantine_mode vhostinquarantinemode"},
                                                 {"connection_state", "connection_state"},
                                                 {"cluster", "cluster vhostcluster"},
                                                 {"datacenter", "datacenter vhostdatacenter"}}};

constexpr std::array<Synonyms, 9> kRvtoolsVms{{{"name", "vm vinfovmname"},
                                               {"node", "host vinfohost"},
                                               {"vcpu", "cpus vinfocpus"},
                                               {"memory_mb", "memory vinfomemory"},
                                               {"power_state", "powerstate vinfopowerstate"},
                                               {"template", "template vinfotemplate"},
                                               {"placeholder", "srm_placeholder vinfosrmplaceholder"},
                                               {"vm_id", "vm_id vinfoobjectid"},
                                               {"created", "creation_date vinfocreatedate"}}};

constexpr std::array<Synonyms, 8> kOpenStackHypervisors{{{"name", "hypervisor_hostname"},
                                                         {"hypervisor_type", "hypervisor_type"},
                                                         {"host_ip", "host_ip"},
                                                         {"state", "state"},
                                                         {"vcpus_used", "vcpus_used"},
                                                         {"vcpu", "vcpus"},
                                                         {"memory_mb", "memory_mb"},
                                                         {"status", "status"}}};

constexpr std::array<Export, 3> kExports{
    {{TableOf::kNodes, "RVTools", "vHost tabvHost", 3, kRvtoolsHosts},
     {TableOf::kWorkloads, "RVTools", "vInfo tabvInfo", 5, kRvtoolsVms},
     {TableOf::kNodes, "openstack hypervisor list --long", "", 5, kOpenStackHypervisors}}};

constexpr std::string_view kStateColumns =
    "state status power_state powerstate vm_state host_state host_status connection_state service_state service_status";
constexpr std::string_view kClosingFlags = "maintenance in_maintenance maintenance_mode in_maintenance_mode quarantine";
constexpr std::string_view kAbsenceFlags = "template is_template placeholder";

// A state is compared in lower case, without its spaces, dashes and underscores.
constexpr std::string_view kDownNodeStates =
    "down offline off poweredoff standby disconnected notresponding nonresponsive unreachable failed dead notready";
constexpr std::string_view kClosedNodeStates =
    "disabled inactive closed maintenance inmaintenance maintenancemode maint drained draining cordoned quarantine "
    "quarantined retired decommissioned decommissioning";
constexpr std::array<std::string_view, 3> kWorkloadStates{
    "running active on up poweredon started migrating resize verifyresize revertresize reboot hardreboot rebuild "
    "rescue "
    "build password",
    "stopped shutoff shutdown off down poweredoff halted suspended paused shelved crashed error nostate",
    "template deleted softdeleted shelvedoffloaded"};

bool is_among(std::string_view words, std::string_view word) { return std::ranges::count(split(words, ' '), word) > 0; }

std::string state_word(std::string_view cell) { return join(split_list(lower(cell), " -_"), ""); }

}  // namespace

std::span<const Export> known_exports() { return kExports; }

NodeState node_state_in(std::string_view word, std::string_view cell) {
  if (is_among(kClosingFlags, word)) return parse_boolean(cell) == true ? NodeState::kClosed : NodeState::kFine;
  if (!is_among(kStateColumns, word)) return NodeState::kFine;
  if (is_among(kDownNodeStates, state_word(cell))) return NodeState::kDown;
  return is_among(kClosedNodeStates, state_word(cell)) ? NodeState::kClosed : NodeState::kFine;
}

bool gives_workload_state(std::string_view word) {
  return is_among(kStateColumns, word) || is_among(kAbsenceFlags, word);
}

std::optional<WorkloadState> workload_state_in(std::string_view word, std::string_view cell) {
  if (is_among(kAbsenceFlags, word)) {
    const auto flag = parse_boolean(cell);
    return flag ? std::optional(*flag ? WorkloadState::kAbsent : WorkloadState::kRunning) : std::nullopt;
  }
  const auto* found =
      std::ranges::find_if(kWorkloadStates, [&](auto words) { return is_among(words, state_word(cell)); });
  if (found == kWorkloadStates.end()) return std::nullopt;
  return static_cast<WorkloadState>(found - kWorkloadStates.begin());
}

}  // namespace berth
