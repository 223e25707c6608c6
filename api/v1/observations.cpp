#include "api/route.h"
#include "base/clock.h"
#include "base/text.h"
#include "core/metric_names.h"
#include "models/qoe/label.h"
#include "service/demand/intake.h"
#include "service/input/field.h"
#include "service/input/resource_table.h"
#include "service/matrix/matrices.h"
#include "service/slowdown/feedback.h"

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

// Calls `take` with each row as the entry that JSON would have.
std::size_t read_observation_rows(std::string_view text, const std::function<void(const Field&)>& take) {
  const auto words_in = [](std::span<const std::string> cells) {
    std::vector<std::string> words;
    std::ranges::transform(cells, std::back_inserter(words), heading_word);
    use_own_words(words, std::array{Synonyms{"workload", "vm instance name"}});
    return words;
  };
  const auto is_figure = [](const std::string& word) { return word == "slowdown" || word == "qoe"; };
  CsvReader reader(
      text, [&](auto cells) { return cells.size() > 1 && std::ranges::any_of(words_in(cells), is_figure); },
      "workload and slowdown or qoe; or class, beside and slowdown");
  const std::vector<std::string> words = words_in(reader.header().cells);
  // A column of notes is passed over, but one that looks like a field's is taken for it, and refused if misspelt.
  const std::vector<std::string> texts{"workload", "class", "node_type"};
  std::vector<bool> is_meant(words.size());
  for (std::size_t at = 0; at < words.size(); ++at) is_meant[at] = !suggestion(words[at], texts).empty();
  std::size_t count = 0;
  for (CsvRow row; reader.next(row);) {
    if (++count > kMaxObservations) invalid("line {}: there may be at most {} rows.", row.line, kMaxObservations);
    Json::Object entry;
    for (std::size_t at = 0; at < words.size(); ++at) {
      if (is_figure(words[at])) {
        if (const auto number = reader.number(row, at)) entry.emplace_back(words[at], *number);
      } else if (words[at] == "beside") {
        Json::Array classes;
        for (std::string& name : split_list(row.cells[at], " ,;|")) classes.emplace_back(std::move(name));
        if (!classes.empty()) entry.emplace_back(words[at], std::move(classes));
      } else if (!row.cells[at].empty() && is_meant[at]) {
        entry.emplace_back(words[at], row.cells[at]);
      }
    }
    try {
      const Json json(std::move(entry));
      take(Field(json));
    } catch (const Error& error) {
      fail(error.fault(), "line {}: {}", row.line, error.what());
    }
  }
  return count;
}

std::size_t read_observations(const Call& call, const std::function<void(const Field&)>& take) {
  if (call.has_csv()) return read_observation_rows(call.request.body, take);
  const Json json = call.json();
  const Field body(json);
  body.allow({"observations"});
  const auto entries = body.at("observations").items(kMaxObservations);
  for (const auto& entry : entries) take(entry);
  return entries.size();
}

Outcome post_observations(Call& call) {
  const bool waits = call.flag("wait");
  std::vector<TypedObservation> of_classes;
  std::vector<SlowdownReport> reports;
  std::vector<Sample> samples;
  const std::size_t count = read_observations(call, [&](const Field& entry) {
    if (entry.mentions("workload")) {
      if (const auto report = read_workload_report(entry, call.fleet(), samples)) reports.push_back(*report);
    } else if (auto seen = read_class_observation(entry)) {
      of_classes.push_back(std::move(*seen));
    }
  });
  std::size_t useful = of_classes.size();
  Feedback& feedback = call.service.job<Feedback>();
  useful += feedback.take(call.fleet(), reports, std::move(of_classes));
  if (!samples.empty()) call.service.job<TelemetryIntake>().take(call.fleet(), samples);
  Response response = json_response(
      waits ? 200 : 202, [&](JsonWriter& out) { out.field("accepted", count).field("unused", count - useful); });
  if (!waits) return response;
  return respond_after([&feedback](Writer::Done done) { feedback.when_settled(std::move(done)); }, std::move(response));
}

const RouteRegistration kObservationRoutes{
    {"POST", "/v1/observations", post_observations, kObserve, kSlow, "Learn from slowdowns that were seen", "wait",
     "Observations or CSV", "ObservationCounts", 202},
};

}  // namespace
}  // namespace berth::v1
