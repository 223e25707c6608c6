// What once ran together on a server, how its counters moved meanwhile, and how much the applications suffered.
#pragma once

#include "core/fleet.h"
#include "models/ts_dtw/sketch.h"

namespace berth {

inline constexpr std::size_t kMaxRecordApplications = 1024;

struct HistoryRecord {
  struct Application {
    Symbol workload_class;
    std::string vm;        // Any label that those in one VM share.
    float slowdown = NAN;  // Its run time over its run time alone; NaN if unknown.
  };

  Symbol node_type;  // Empty: it speaks for any node.
  std::vector<Application> applications;
  Sketch counters;
};

// For each class with a known slowdown: its mean in each VM (Eq. 6), weighted by the VMs' applications (Eq. 7).
std::map<Symbol, float> sensitivities(const HistoryRecord& record);

// F(i | j) of Eq. 10: how much faster i runs in a VM with j than in an equally full VM of its own kind.
using Gains = std::map<std::pair<Symbol, Symbol>, float>;
// Compares only between servers with as many applications, since that number outweighs the mix.
Gains gains_of(std::span<const HistoryRecord* const> records);

// The child provider whose CPUs a workload holds on this node, or null.
const Provider* vm_of(const Node& node, const Consumer& consumer);
bool is_vm(const Provider& provider);

}  // namespace berth
