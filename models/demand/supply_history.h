// A node's memory, link and disk, from its own profile and its residents' together.
#pragma once

#include "core/node.h"
#include "models/demand/node_history.h"

namespace berth::demand {

// In megabytes or bytes a second, as the profile itself has them.
Timeline<HourUse> supply_use_in(const Profile& profile, Supply supply, float memory_mb);

// Notes in the node's tally what its residents used in that hour. A tally that saw more of them stays as it is.
void tally_supplies(Profile& node, std::span<const ResidentProfile> residents, std::int64_t hour);

// The arguments must outlive it.
class SupplyHistory {
 public:
  SupplyHistory(const Node& node, const Profile& own);

  // A guest's figure understates what its host holds for it. So where the node reports more memory in use than its
  // residents do, the difference is shared out by what each could still hold.
  [[nodiscard]] Timeline<HourUse> use_of(const ResidentProfile& resident, Supply supply, bool was_in_its_samples) const;
  // What the node reports, and no resident accounts for.
  [[nodiscard]] Timeline<HourUse> own_use(Supply supply) const;
  // From the bytes that the node moved while it was so busy; 0 if the ledger's figure stands, or nothing is known.
  [[nodiscard]] float bandwidth(Supply supply) const { return bandwidth_[supply]; }
  // What the residents claimed a day before the node's last sample of memory. Later claims are not in its samples yet.
  [[nodiscard]] float claimed_in_its_samples() const { return claimed_mb_; }

 private:
  [[nodiscard]] float unexplained_mb(std::int64_t hour) const;

  const Profile* own_;
  Inventory memory_;
  BySupply<float> stated_{};
  BySupply<float> bandwidth_{};
  float claimed_mb_ = 0;
};

}  // namespace berth::demand
