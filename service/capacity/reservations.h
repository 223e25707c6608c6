// Room for a number of workloads, in a window of time. Each place that is not drawn on is a hold on some node.
#pragma once

#include "service/ledger/table.h"
#include "service/ledger/writer.h"
#include "service/scheduler/decision.h"
#include "service/settings/sections.h"

namespace berth {

inline constexpr std::int64_t kMostReservedPlaces = 10'000;

struct Reservation {
  std::string name;
  Json body;  // The workload, as it was given.
  Workload workload;
  std::string chain;
  std::int64_t count = 0;
  Timestamp start = 0;
  Timestamp end = INT64_MAX;
  std::int64_t drawn = 0;
  bool has_ended = false;  // And the feed has been told.

  [[nodiscard]] std::int64_t places_due(Timestamp now) const {
    return now < end ? std::max<std::int64_t>(count - drawn, 0) : 0;
  }
};

extern const Table<Reservation> kReservations;  // By name.

// Throws Error (not found).
Reservation require_reservation(const Fleet& fleet, const std::string& name);

// Of its holds: the node of each that could be honoured now, by the key of its document.
std::map<std::string, NodeId> sound_places(const Fleet& fleet, const Reservation& reservation, Filters node_filters);
// Its own, or the default if that is gone.
const Chain& chain_of(const Sections& config, const Reservation& reservation);

// Creates or replaces it, and returns whether it is new. The calling thread searches, and then waits for the writer.
// Throws Error (conflict) unless there is room for all of it.
bool reserve(Writer& writer, const Origin& origin, const Chain& chain, const Reservation& asked);
// With no places yet. It takes them as room appears.
void store_reservation(Transaction& transaction, const Reservation& reservation);
void cancel_reservation(Transaction& transaction, const std::string& name);

// The job that gives up its room once it has ended, or takes new places for those that were lost; empty if there is
// nothing to do. The search is made here.
Writer::Job plan_mending(const Fleet& fleet, const Sections& config, const Reservation& reservation);
// For a workload that drew on one, as it was before it changed or went.
void return_place(Transaction& transaction, const Sections& config, const Consumer& before);

// These two throw Error unless the workload may draw on its reservation.
Decision schedule_reserved(Transaction& transaction, const Chain& chain, const Workload& workload,
                           std::size_t explained);
// Gives up one place, on that node if there is one there, for the claim that follows.
void draw_on_reservation(Transaction& transaction, const Workload& workload, NodeId node);

}  // namespace berth
