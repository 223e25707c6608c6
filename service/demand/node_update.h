// One node's share of the tracker's round: its profiles with their new samples, and the forecasts that follow.
#pragma once

#include "models/demand/node_history.h"
#include "service/demand/profiles.h"
#include "service/ledger/transaction.h"
#include "service/telemetry/store.h"

namespace berth::demand {

struct RoundInputs {
  const Fleet& fleet;
  const UnsavedSamples& unsaved;
  const TelemetryStore& telemetry;
  double now = 0;
  double fresh_since = 0;
  double stale_after = 0;
  Hourly<float> weights{};
  bool blends_the_young = false;
};

struct NodeUpdate {
  struct ProfileWrite {
    Subject subject;
    Cow<std::string> before;
    Cow<std::string> after;
  };
  struct ForecastWrite {
    Uuid workload;
    Cow<DemandForecast> forecast;  // Null withdraws it.
    bool is_young = false;
  };

  Uuid node;
  Cow<std::string> stored;  // The node's own profile, once the writes are made.
  std::vector<ProfileWrite> writes;
  std::vector<ForecastWrite> forecasts;
  std::vector<std::pair<Uuid, Timestamp>> set_aside;  // The node and each resident, as in `Fleet::set_samples_aside`.
  double next_stale_at = INFINITY;                    // When a profile that counts now would cease to.
  NodeEvidence evidence;
  bool has_supplies = false;  // Samples speak of memory, a link or a disk there.
  Calibration calibration;
  Backtest backtest;
  std::int64_t hours_known = 0;
  std::vector<Timestamp> last_samples;  // The node's, and then each running resident's; 0 for one that has none.

  // False, with nothing done, if another replica has written one of the profiles meanwhile.
  bool apply(Transaction& transaction) const;
};

// Profiles are written if `saves`, and when one is new.
NodeUpdate update_node(const RoundInputs& round, const Node& node, bool saves);

}  // namespace berth::demand
