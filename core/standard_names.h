// OpenStack's vocabulary of resource classes and traits, and the few names that berth itself acts on.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/symbol.h"

namespace berth {

inline constexpr std::size_t kMaxNameLength = 255;

enum class NameKind : std::uint8_t { kResourceClass, kTrait };

constexpr std::string_view describe(NameKind kind) { return kind == NameKind::kTrait ? "trait" : "resource class"; }

const std::vector<std::string>& standard_names(NameKind kind);
bool is_standard_name(NameKind kind, std::string_view name);
// Standard names that are newer than this build. Each ledger of the process notes those that it holds.
void note_newer_name(NameKind kind, std::string_view name);
// Whether it is a standard name, a newer one that was noted, or a custom one.
bool is_usable_name(NameKind kind, std::string_view name);
// Capitals, digits and underscores.
bool is_well_formed_name(std::string_view name);
// CUSTOM_, then capitals, digits and underscores.
bool is_custom_name(std::string_view name);

// GPUs, FPGAs and PCI devices, and any custom class but those that stand for a pod's CPU and place.
bool is_device_class(const Symbol& resource);

inline const Symbol kVcpu{"VCPU"};
inline const Symbol kPcpu{"PCPU"};
inline const Symbol kMilliCpu{"CUSTOM_MILLICPU"};
inline const Symbol kMemoryMb{"MEMORY_MB"};
inline const Symbol kDiskGb{"DISK_GB"};
// A node is disabled when it has this trait, as in Nova, so both APIs agree on it.
inline const Symbol kDisabledTrait{"COMPUTE_STATUS_DISABLED"};
inline const Symbol kSharingTrait{"MISC_SHARES_VIA_AGGREGATE"};
// A node with this label, whatever its value, does not answer: nothing goes to it, or migrates off it.
inline const Symbol kDownLabel{"berth/down"};
// A workload's property that says why its controller could not move it.
inline const Symbol kHeldProperty{"berth:held"};
// A workload with this property runs only on the nodes that are reserved for its project, while there are any.
inline const Symbol kIsolatedProperty{"berth:isolated"};
// A workload's property with another name under which its host reports it.
inline const Symbol kAliasProperty{"berth:alias"};
// Its matrix serves every node type that has none of its own.
inline const Symbol kDefaultNodeType{"default"};

}  // namespace berth
