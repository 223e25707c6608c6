#pragma once

#include "service/workshop.h"

namespace berth {

class Profiler {
 public:
  explicit Profiler(const Workshop& /*workshop*/) {}
};

}  // namespace berth
