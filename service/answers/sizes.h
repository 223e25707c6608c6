// Which workloads are idle, too large or too small.
#pragma once

#include <optional>

#include "core/fleet.h"

namespace berth::answers {

enum class Verdict : std::uint8_t { kIdle, kOversized, kUndersized };
inline constexpr std::array<std::string_view, 3> kVerdictNames{"idle", "oversized", "undersized"};

struct Flavor {
  std::int64_t cpus = 0;
  std::int64_t memory_mb = 0;

  void operator+=(const Flavor& other) {
    cpus += other.cpus;
    memory_mb += other.memory_mb;
  }
  Flavor operator-(const Flavor& other) const { return {cpus - other.cpus, memory_mb - other.memory_mb}; }
};

struct SizeAdvice {
  const Consumer* workload = nullptr;
  Verdict verdict = Verdict::kIdle;
  Symbol cpu_class;  // VCPU or PCPU.
  Flavor present;
  Flavor suggested;
  SizeNeed need;

  [[nodiscard]] std::string reason() const;
};

struct SizeSurvey {
  std::vector<SizeAdvice> advice;  // In the order of the UUIDs.
  std::int64_t judged = 0;
  std::int64_t unjudged = 0;  // They run, but have too little history.
  std::array<std::int64_t, kVerdictNames.size()> counts{};
  Flavor freed;      // If all the advice is taken.
  Flavor held_idle;  // What the idle ones hold now.
};

// Of the workloads that `keeps` passes. The fleet must outlive the result.
SizeSurvey survey_sizes(const Fleet& fleet, const std::function<bool(const Consumer&)>& keeps = {});

}  // namespace berth::answers
