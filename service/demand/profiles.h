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

// What a profile keeps of a sample; NaN for what it lacks.
Channels channels_in(const Sample& sample);
// Whether the time lies further back than a profile goes.
bool is_too_old(double time, double now);

// Samples wait here, joined into slots, so that an agent's every second costs no write. A workload's slots are in
// cores and megabytes, which a resize does not change. Safe on any thread.
class UnsavedSamples {
 public:
  struct Reading {
    Profile profile;  // The stored one, with the unsaved slots.
    Cow<std::string> stored;
    std::vector<Slot> unsaved;
  };

  // Takes all, or throws Error if too many wait already. Those older than a profile goes back are left out.
  void add(const Fleet& fleet, std::span<const Sample> samples);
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
