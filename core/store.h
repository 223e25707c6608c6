// Where the ledger is kept.
#pragma once

#include <span>

#include "core/fleet.h"

namespace berth {

// For one thread at a time. Any method may throw; after that, only `load` tells what is stored.
class Store {
 public:
  virtual ~Store() = default;

  virtual Fleet load() = 0;
  // All or none. When it returns, the changes survive a crash or a power cut.
  virtual void commit(std::span<const Change> changes) = 0;
  // Does a small piece of housekeeping, and returns whether more is waiting. Called when the writer is idle.
  virtual bool tidy() = 0;
};

}  // namespace berth
