#pragma once

#include <vector>

#include "base/symbol.h"
#include "base/uuid.h"

namespace berth {

inline constexpr std::size_t kMaxMetrics = 128;  // Of one node or workload.

// A sample that lies further ahead than this is from a clock that is wrong.
inline constexpr double kClockSlackSeconds = 10;

// A workload's reports of QoE are a series apart from its other metrics, since they come at their own pace.
enum class SubjectKind : std::uint8_t { kNode, kWorkload, kQoe };

// By UUID, so that one that takes over another's name does not inherit its past.
struct Subject {
  SubjectKind kind = SubjectKind::kNode;
  Uuid uuid;

  auto operator<=>(const Subject&) const = default;
};

struct Sample {
  Subject subject;
  double time = 0;
  std::vector<std::pair<Symbol, float>> metrics;
};

}  // namespace berth
