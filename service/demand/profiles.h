// Profiles in the ledger, and the samples that are not in them yet.
#pragma once

#include <map>
#include <mutex>

#include "core/fleet.h"
#include "models/demand/profile.h"
#include "service/telemetry/sample.h"

namespace berth::demand {

// Documents of these kinds, by UUID.
inline constexpr std::string_view kNodeProfiles = "node_demand";
inline constexpr std::string_view kWorkloadProfiles = "workload_demand";

inline std::string_view document_kind(const Subject& subject) {
  return subject.kind == SubjectKind::kNode ? kNodeProfiles : kWorkloadProfiles;
}
// Null if it has none.
Cow<std::string> stored_profile(const Fleet& fleet, const Subject& subject);

// A sample's `cpu`, `cpu_wait` and `memory`; NaN for one that it lacks, or that is out of range.
Shares shares_in(const Sample& sample);
// Whether it has no other metric, and is recent enough.
bool is_kept_by_profiles(const Sample& sample, double now);

// Samples wait here, joined into slots, so that an agent's every second costs no write. Safe on any thread.
class UnsavedSamples {
 public:
  struct Reading {
    Profile profile;  // The stored one, with the unsaved slots.
    Cow<std::string> stored;
    std::vector<Slot> unsaved;
  };

  // Takes all, or throws Error if too many wait already. Those older than a profile goes back are left out.
  void add(std::span<const Sample> samples, double now);
  // Makes those added so far part of what `read` and `forget` see, and names their subjects.
  std::vector<Subject> admit();
  [[nodiscard]] std::size_t arrived_slots() const;

  [[nodiscard]] Reading read(const Fleet& fleet, const Subject& subject, double now) const;
  // Those that have a slot from before that one.
  [[nodiscard]] std::vector<Subject> subjects_before(std::int64_t slot) const;
  void forget(const Subject& subject);

 private:
  using SlotsBySubject = std::map<Subject, std::vector<Slot>>;

  mutable std::mutex mutex_;
  SlotsBySubject arrived_;
  std::size_t arrived_slots_ = 0;
  SlotsBySubject admitted_;
};

}  // namespace berth::demand
