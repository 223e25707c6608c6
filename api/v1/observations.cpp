#include "api/v1/handlers.h"
#include "base/clock.h"
#include "base/text.h"
#include "core/metric_names.h"
#include "models/qoe/label.h"
#include "service/input/field.h"
#include "service/matrix/matrices.h"
#include "service/slowdown/feedback.h"
#include "service/telemetry/intake.h"

namespace berth::v1 {
namespace {

constexpr std::size_t kMaxObservations = 100'000;
constexpr std::size_t kMaxObservedNeighbours = 1024;
constexpr std::size_t kMaxClients = 100'000;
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

float read_folded_scores(const Field& list) {
  std::vector<double> scores;
  for (const auto& score : list.items(kMaxClients))
    scores.push_back(score.number(kLowestOpinionScore, kHighestOpinionScore));
  if (scores.empty()) list.reject("needs at least one score.");
  return static_cast<float>(fold_opinion_scores(scores));
}

// A QoE is also added to `samples`.
std::optional<SlowdownReport> read_workload_report(const Field& entry, const Fleet& fleet,
                                                   std::vector<Sample>& samples) {
  entry.allow({"workload", "slowdown", "qoe", "scores"});
  const auto is_given = [&](std::string_view key) { return entry.find(key).has_value(); };
  if (std::ranges::count_if(std::array{"slowdown", "qoe", "scores"}, is_given) != 1)
    entry.reject("needs one of slowdown, qoe and scores.");
  float value = 0;
  if (is_given("scores")) {
    value = read_folded_scores(entry.at("scores"));
  } else {
    value = is_given("qoe") ? static_cast<float>(entry.at("qoe").number(0, kMaxObservedQoe))
                            : read_observed_slowdown(entry);
  }
  const Field name = entry.at("workload");
  const Consumer* workload = fleet.find_consumer(name.text());
  if (workload == nullptr) fail(Fault::kNotFound, "{}: there is no workload {}.", name.place(), quote(name.text()));
  if (is_given("slowdown")) return SlowdownReport{workload, value};
  // Reports at the very same time would be one.
  const double time = samples.empty() ? precise_unix_time() : samples.back().time + 1e-6;
  samples.push_back({{SubjectKind::kQoe, workload->uuid}, time, {{Symbol(kQoeMetric), value}}});
  const auto slowdown = slowdown_at_qoe(fleet, *workload, value);
  return slowdown ? std::optional(SlowdownReport{workload, *slowdown}) : std::nullopt;
}

}  // namespace

Outcome post_observations(Call& call) {
  const bool waits = call.flag("wait");
  const Json json = call.json();
  const Field body(json);
  body.allow({"observations"});
  const auto entries = body.at("observations").items(kMaxObservations);
  std::vector<TypedObservation> of_classes;
  std::vector<SlowdownReport> reports;
  std::vector<Sample> samples;
  for (const auto& entry : entries) {
    if (entry.mentions("workload")) {
      if (const auto report = read_workload_report(entry, call.fleet(), samples)) reports.push_back(*report);
    } else if (auto seen = read_class_observation(entry)) {
      of_classes.push_back(std::move(*seen));
    }
  }
  std::size_t useful = of_classes.size();
  Feedback& feedback = call.service.feedback();
  useful += feedback.take(call.fleet(), reports, std::move(of_classes));
  if (!samples.empty()) call.service.intake().take(call.fleet(), samples);
  Response response = json_response(waits ? 200 : 202, [&](JsonWriter& out) {
    out.field("accepted", entries.size()).field("unused", entries.size() - useful);
  });
  if (!waits) return response;
  return respond_after([&feedback](Writer::Done done) { feedback.when_settled(std::move(done)); }, std::move(response));
}

}  // namespace berth::v1
