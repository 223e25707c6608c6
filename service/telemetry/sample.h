#pragma once

#include <vector>

#include "core/symbol.h"
#include "core/uuid.h"

namespace berth {

inline constexpr std::size_t kMaxMetrics = 128;  // Of one node or workload.

enum class SubjectKind : std::uint8_t { kNode, kWorkload };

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
