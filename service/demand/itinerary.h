// Where workloads ran before they moved or went, for as long as their profiles go back.
#pragma once

#include "service/ledger/table.h"

namespace berth::demand {

struct Stay {
  Uuid node;
  std::string node_name;
  Timestamp since = 0;  // 0 for the first node that it is known to have had.
  Timestamp until = 0;
};

struct Itinerary {
  std::string name;
  std::vector<Stay> stays;  // Those that have ended, the oldest first.
};

void json_fields(const auto& field, ConstOrNot<Stay> auto& stay) {
  field("node", stay.node);
  field("node_name", stay.node_name);
  field("since", stay.since);
  field("until", stay.until);
}

void json_fields(const auto& field, ConstOrNot<Itinerary> auto& itinerary) {
  field("name", itinerary.name);
  field("stays", itinerary.stays);
}

extern const Table<Itinerary> kItineraries;  // By the workload's UUID.
// The profiles of workloads that are gone, by UUID.
inline constexpr std::string_view kPastProfiles = "past_demand";

// Ends the stays of the workloads that the job has moved or released.
void note_departures(Transaction& transaction);
// The workloads that have left the node.
std::vector<Uuid> former_residents(const Fleet& fleet, const Uuid& node);
// The last to have had that name or UUID, of those that have an itinerary.
std::optional<Uuid> find_former_workload(const Fleet& fleet, std::string_view name);

// The time at which a workload left a node, and the key of that record.
using PastDeparture = std::pair<Timestamp, std::string>;
// The departures that are older than any profile, or than the newest `most`, up to a few thousand at a time.
std::vector<PastDeparture> departures_to_forget(const Fleet& fleet, Timestamp now, std::size_t most);
// With a workload's last departure go its itinerary and its past profile.
void forget_departures(Transaction& transaction, std::span<const PastDeparture> departures);
// Before this time, a node may have had workloads that are no longer known.
Timestamp departures_known_since(const Fleet& fleet);

}  // namespace berth::demand
