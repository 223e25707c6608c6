// A node's profile read together with its residents': what waited unmeasured, what is nobody's, and how well the
// formula for the wait has held.
#pragma once

#include "models/demand/forecast.h"

namespace berth::demand {

struct ResidentProfile {
  Profile profile;
  float cpus = 0;
  std::int64_t moved_in = -1;  // The hour; earlier ones were spent elsewhere.
  bool has_changed = false;
  bool is_stopped = false;  // Then the hours without its samples owe nothing to it.
  float memory_mb = 0;
  bool has_network_disk = false;  // Then the bytes of its disk load the link.
};

// Brings the node's tally of that hour up to date, and infers the waits that were not measured. A tally stays as it is
// if it saw more CPUs than are here now, so a workload that has left is not taken for the node's own load.
void tally_hour(Profile& node, float cores, std::span<ResidentProfile> residents, std::int64_t hour);

// Samples that add up to more than the node's cores say what was wanted, not what was had. This is the share of it that
// cannot have run; 0 for any other hour.
float overflow_share(const HourTally& tally, float cores);

// The part of a node's own samples that no resident's explain.
struct Unexplained {
  Timeline<HourUse> of_silent;  // Put down to the residents that had no samples, as far as their CPUs go.
  Timeline<HourUse> of_cores;   // The rest. Empty if it is within the noise.
  float silent_cpus = 0;        // How many those were, a day before the last sample; later ones are not in it yet.
};
Unexplained unexplained_use(const Profile& node, float cores);

// A resident's measured wait over what its neighbours' would give it. Near 1 where little has waited.
float wait_factor(const Profile& node, const ResidentProfile& resident);

struct Calibration {
  float core_factor = 1;
  // Over the last day with measured waits, in cores: how far the corrected formula is from them, and the time wanted.
  float error = 0;
  float wanted = 0;
};
// `silent_use` is the guess for residents that neither they nor the node account for.
Calibration calibrate(const Profile& node, float cores, float silent_use);

}  // namespace berth::demand
