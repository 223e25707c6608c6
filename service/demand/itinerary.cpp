#include "service/demand/itinerary.h"

#include "base/text.h"
#include "service/demand/profiles.h"

namespace berth::demand {

const Table<Itinerary> kItineraries("itinerary");

namespace {

// "NODE/WORKLOAD", by UUID: the time at which it last left.
const std::string kFormerResidents = "former_resident";
// Under the key kFormerResidents, it has the time of the newest departure that has been dropped.
const std::string kForgotten = "forgotten";
constexpr std::size_t kMostStays = 500;
constexpr std::size_t kMostDroppedAtOnce = 2000;

}  // namespace

void note_departures(Transaction& transaction) {
  const Fleet& fleet = transaction.fleet();
  for (const Departure& left : transaction.events().take_departures()) {
    const bool is_gone = fleet.consumer(left.workload) == nullptr;
    if (is_gone && fleet.forecasts().find(left.workload) == nullptr && fleet.set_aside().find(left.workload) == nullptr)
      continue;
    const std::string key = left.workload.text();
    const auto stored = kItineraries.get(fleet, key);
    Itinerary itinerary = stored ? *stored : Itinerary();
    const Timestamp since = itinerary.stays.empty() ? left.arrived_at : itinerary.stays.back().until;
    std::erase_if(itinerary.stays, [&](const Stay& stay) {
      return is_too_old(static_cast<double>(stay.until), static_cast<double>(transaction.settled_now()));
    });
    if (itinerary.stays.size() == kMostStays) itinerary.stays.erase(itinerary.stays.begin());
    itinerary.name = left.name;
    itinerary.stays.push_back({left.node, left.node_name, since, transaction.now()});
    kItineraries.put(transaction, key, itinerary);
    transaction.record(
        PutDocument{kFormerResidents, left.node.text() + '/' + key, Cow(std::to_string(transaction.now()))});
  }
}

std::vector<Uuid> former_residents(const Fleet& fleet, const Uuid& node) {
  const std::string prefix = node.text() + '/';
  std::vector<Uuid> found;
  fleet.documents(kFormerResidents).scan_from(prefix, [&](const std::string& key, const auto& /*until*/) {
    if (key.starts_with(prefix)) found.push_back(Uuid::parse(key.substr(prefix.size())).value_or(Uuid()));
    return key.starts_with(prefix);
  });
  return found;
}

std::optional<Uuid> find_former_workload(const Fleet& fleet, std::string_view name) {
  if (const auto uuid = Uuid::parse(name)) return kItineraries.has(fleet, uuid->text()) ? uuid : std::nullopt;
  const std::string start = "{\"name\":" + to_json_text(name) + ',';
  std::pair<Timestamp, std::optional<Uuid>> last{0, std::nullopt};
  kItineraries.texts(fleet).for_each([&](const std::string& key, const Cow<std::string>& text) {
    if (text->starts_with(start))
      last = std::max(last, {kItineraries.get(fleet, key)->stays.back().until, Uuid::parse(key)});
  });
  return last.second;
}

std::vector<PastDeparture> departures_to_forget(const Fleet& fleet, Timestamp now, std::size_t most) {
  std::vector<std::pair<Timestamp, const std::string*>> all;
  std::size_t too_old = 0;
  fleet.documents(kFormerResidents).for_each([&](const std::string& key, const Cow<std::string>& text) {
    const Timestamp time = all.emplace_back(parse_integer(*text).value_or(0), &key).first;
    too_old += is_too_old(static_cast<double>(time), static_cast<double>(now)) ? 1 : 0;
  });
  const std::size_t count = std::min(std::max(too_old, all.size() - std::min(all.size(), most)), kMostDroppedAtOnce);
  std::ranges::partial_sort(all, all.begin() + static_cast<std::ptrdiff_t>(count));
  std::vector<PastDeparture> oldest;
  for (const auto& [time, key] : std::span(all).first(count)) oldest.emplace_back(time, *key);
  return oldest;
}

void forget_departures(Transaction& transaction, std::span<const PastDeparture> departures) {
  const Fleet& fleet = transaction.fleet();
  for (const auto& [time, key] : departures) {
    const std::string* stored = fleet.document(kFormerResidents, key);
    if (stored == nullptr || parse_integer(*stored) != time) continue;  // It has come back and left again meanwhile.
    transaction.record(DropDocument{kFormerResidents, key});
    const std::string workload = key.substr(key.find('/') + 1);
    if (const auto itinerary = kItineraries.get(fleet, workload); itinerary && itinerary->stays.back().until == time) {
      transaction.record(DropDocument{kItineraries.kind(), workload});
      transaction.record(DropDocument{std::string(kPastProfiles), workload});
    }
  }
  if (!departures.empty() && departures.back().first > departures_known_since(fleet))
    transaction.record(PutDocument{kForgotten, kFormerResidents, Cow(std::to_string(departures.back().first))});
}

Timestamp departures_known_since(const Fleet& fleet) {
  const std::string* time = fleet.document(kForgotten, kFormerResidents);
  return time != nullptr ? parse_integer(*time).value_or(0) : 0;
}

}  // namespace berth::demand
