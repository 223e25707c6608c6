// Finding nodes and workloads by the names that users and hosts give.
#pragma once

#include "core/fleet.h"

namespace berth {

// Throw Error if there is none of that name or UUID.
const Node& require_node(const Fleet& fleet, std::string_view name);
const Consumer& require_workload(const Fleet& fleet, std::string_view name);

// These two are for what a host reports, and give null if there is none. A host's name may lack or add a domain.
const Node* find_host(const Fleet& fleet, const std::string& name);
const Consumer* find_reported_workload(const Fleet& fleet, std::string_view node, std::string_view name);

}  // namespace berth
