// What keeps reservations, pre-emptions, the history of use and the feed true as workloads go and time passes.
#pragma once

#include "service/config/config.h"
#include "service/ledger/writer.h"

namespace berth {

// After each job: passes the room that it freed to whoever it is promised to.
void pass_room_on(Transaction& transaction, const Config& config);

// For one thread.
class CapacityUpkeep {
 public:
  void run(Writer& writer, const Config& config);

 private:
  double rests_until_ = 0;
};

}  // namespace berth
