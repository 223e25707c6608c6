#include "api/v1/field.h"
#include "api/v1/handlers.h"
#include "core/text.h"
#include "service/matrices.h"

namespace berth::v1 {
namespace {

constexpr std::size_t kMaxObservations = 100'000;
constexpr std::size_t kMaxObservedNeighbours = 1024;
constexpr double kMaxObservedQoe = 1e6;

float read_observed_slowdown(const Field& entry) {
  return static_cast<float>(entry.at("slowdown").number(1 / kMaxSlowdown, kMaxSlowdown));
}

std::optional<TypedObservation> read_class_observation(const Field& entry) {
  entry.allow({"class", "beside", "slowdown", "node_type"});
  TypedObservation seen{kDefaultNodeType, {entry.at("class").symbol(), {}, read_observed_slowdown(entry)}};
  if (const auto type = entry.find("node_type")) seen.node_type = type->symbol();
  for (const auto& name : entry.at("beside").items(kMaxObservedNeighbours)) {
    seen.observation.beside.push_back({name.symbol()});
  }
  if (seen.observation.beside.empty()) return std::nullopt;
  return seen;
}

std::optional<TypedObservation> read_workload_observation(const Field& entry, const Fleet& fleet) {
  entry.allow({"workload", "slowdown", "qoe"});
  const auto qoe = entry.find("qoe");
  if (qoe.has_value() == entry.find("slowdown").has_value()) entry.reject("needs either slowdown or qoe.");
  const float value = qoe ? static_cast<float>(qoe->number(0, kMaxObservedQoe)) : read_observed_slowdown(entry);
  const Field name = entry.at("workload");
  const Consumer* workload = fleet.find_consumer(name.text());
  if (workload == nullptr) fail(Fault::kNotFound, "{}: there is no workload {}.", name.place(), quote(name.text()));
  return qoe ? observe_qoe(fleet, *workload, value) : observe_slowdown(fleet, *workload, value);
}

}  // namespace

Outcome post_observations(Call& call) {
  const bool waits = call.flag("wait");
  const Json json = call.json();
  const Field body(json);
  body.allow({"observations"});
  const auto entries = body.at("observations").items(kMaxObservations);
  std::vector<TypedObservation> useful;
  for (const auto& entry : entries) {
    auto seen =
        entry.mentions("workload") ? read_workload_observation(entry, call.fleet()) : read_class_observation(entry);
    if (seen) useful.push_back(std::move(*seen));
  }
  Response response = json_response(waits ? 200 : 202, [&](JsonWriter& out) {
    out.field("accepted", entries.size()).field("unused", entries.size() - useful.size());
  });
  Learning& learning = call.service.learning();
  learning.take(call.fleet(), std::move(useful));
  if (!waits) return response;
  return Deferred{std::move(response), [&learning](Writer::Done done) { learning.when_settled(std::move(done)); }};
}

}  // namespace berth::v1
