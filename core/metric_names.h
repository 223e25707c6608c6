// The metrics that berth's own methods read. Telemetry may carry any others too.
#pragma once

#include <array>
#include <string_view>

namespace berth {

inline constexpr std::string_view kCpuMetric = "cpu";
// Per cent of the CPUs' time in which a thread was ready but had no core, and per cent of the memory in use.
inline constexpr std::string_view kCpuWaitMetric = "cpu_wait";
inline constexpr std::string_view kMemoryMetric = "memory";
inline constexpr std::string_view kNetworkMetric = "net_bytes";
inline constexpr std::string_view kDiskMetric = "disk_bytes";
inline constexpr std::array<std::string_view, 5> kProfiledMetrics{kCpuMetric, kCpuWaitMetric, kMemoryMetric,
                                                                  kNetworkMetric, kDiskMetric};

// Of a node: the bytes a second that it reads back from swap, those that its links can carry, and its physical cores.
inline constexpr std::string_view kSwapMetric = "swap_bytes";
inline constexpr std::string_view kLinkSpeedMetric = "link_speed";
inline constexpr std::string_view kPhysicalCoresMetric = "physical_cores";

// A pod may use up to this many times what it requests, and this many times more threads than cores may wait on a node.
inline constexpr float kGreatestOverclaim = 1000;

// A workload's reported quality of experience.
inline constexpr std::string_view kQoeMetric = "qoe";

// IADA's, all per cent: physical network, network queue, disk, memory bandwidth, the last-level cache's miss rate and
// its occupancy, and CPU.
inline constexpr std::array<std::string_view, 7> kIadaMetrics{"netp", "nets", "blk", "mbw", "llcmr", "llcocc", "cpu"};

// TS-DTW's: cycles a second, and the rest per cent.
inline constexpr std::array<std::string_view, 5> kCounterMetrics{"cpu", "llcmr", "cycles", "branch_miss", "tlb_miss"};

// Amounts, which cannot be negative.
inline constexpr std::array<std::string_view, 6> kVolumeMetrics{kNetworkMetric, kDiskMetric,      "instructions",
                                                                kSwapMetric,    kLinkSpeedMetric, kPhysicalCoresMetric};

// Per cent of the time in which some task stalled, as the kernel's PSI counts it.
inline constexpr std::array<std::string_view, 4> kPressureMetrics{"pressure", "cpu_pressure", "memory_pressure",
                                                                  "io_pressure"};

}  // namespace berth
