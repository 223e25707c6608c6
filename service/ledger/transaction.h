// The ledger's rules: the only way that providers and consumers change.
#pragma once

#include <vector>

#include "base/clock.h"
#include "core/fleet.h"
#include "service/events/lines.h"

namespace berth {

// Each decision's work grows with the number of classes that run.
inline constexpr std::size_t kMaxRunningClasses = 4096;

// A caller that records many workloads judges the room itself, once all are recorded.
enum class RoomCheck : std::uint8_t { kNow, kLater };

// A broken rule throws Error. The writer then discards all that the transaction did, so callers need no undo code.
class Transaction {
 public:
  // Applies changes to `fleet`, and appends them to `changes`.
  Transaction(Fleet& fleet, std::vector<Change>& changes, Timestamp now, bool keeps_events = false)
      : fleet_(&fleet), changes_(&changes), now_(now), events_(keeps_events) {}

  // Pointers into it last until the next change.
  [[nodiscard]] const Fleet& fleet() const { return *fleet_; }
  [[nodiscard]] Timestamp now() const { return now_; }
  // For deleting or ending something by its age, which a clock that steps ahead for a moment must not do.
  [[nodiscard]] Timestamp settled_now() const { return std::min(now_, settled_unix_time()); }

  // While berth mirrors another Placement, a change that is that one's to make throws Error (berth.mirrored).
  void set_mirrored(bool is_mirrored) { is_mirrored_ = is_mirrored; }

  EventLines& events() { return events_; }
  // Those that drew on a reservation, or may be victims, as they were before each change to them since the last call.
  std::vector<Cow<Consumer>> take_displaced() { return std::exchange(displaced_, {}); }

  // For changes that no rule governs.
  void record(Change change);
  // For what can be worked out again from the rest: it is in force, but is not stored, and is gone once the ledger is
  // read back.
  void derive(const Change& change) {
    has_derived_ = true;
    fleet_->apply(change);
  }
  // The fleet itself, for setting its forecasts of demand, which are derived too.
  Fleet& fleet_to_derive() {
    has_derived_ = true;
    return *fleet_;
  }
  // Publishes a background job's result. It lasts as long as what is derived.
  template <typename T>
  void overlay(T value) {
    has_derived_ = true;
    fleet_->overlays().set(std::make_shared<const T>(std::move(value)));
  }
  [[nodiscard]] bool has_derived() const { return has_derived_; }

  // Creates a custom trait or resource class, unless it is known.
  void ensure_name(NameKind kind, const Symbol& name);

  // Creates or replaces. Capacity may fall below use, as when a host loses memory, but an inventory in use stays.
  void put_provider(Provider provider);
  void drop_provider(const Uuid& uuid);

  // Replaces what these consumers hold, as one step; one with no allocations is removed. Use may end above capacity
  // only where it was there already and does not rise. The providers that are drawn on get a new generation.
  void write_consumers(std::vector<Consumer> consumers, RoomCheck room = RoomCheck::kNow);
  void write_consumer(Consumer consumer, RoomCheck room = RoomCheck::kNow);
  // For giving up part of what it holds, which no change of inventory since can forbid.
  void shrink_consumer(Consumer consumer);
  // For a change to anything but its allocations. Generations stay, so that Nova sees no conflict.
  void amend_consumer(Consumer consumer);

 private:
  void check_parent(const Provider& provider) const;
  void isolate_those_left_outside(const Provider& provider);
  void check_capacity(const std::vector<Consumer>& consumers, RoomCheck room) const;
  void check_identity(const Consumer& consumer) const;

  Fleet* fleet_;
  std::vector<Change>* changes_;
  Timestamp now_;
  EventLines events_;
  std::vector<Cow<Consumer>> displaced_;
  bool has_derived_ = false;
  bool is_mirrored_ = false;
};

}  // namespace berth
