#pragma once

#include "service/workshop.h"

namespace berth {

class Historian {
 public:
  explicit Historian(const Workshop& /*workshop*/) {}
};

}  // namespace berth
