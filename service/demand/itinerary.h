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

// The changes that drop what is older than any profile.
std::vector<Change> expired_itineraries(const Fleet& fleet, Timestamp now);

}  // namespace berth::demand
