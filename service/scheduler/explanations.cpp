#include "service/scheduler/explanations.h"

#include <cmath>

#include "service/events/feed.h"

namespace berth {
namespace {

// Every placement writes one, so its fields go by position.
enum DecisionField : std::uint8_t {
  kName,
  kUuid,
  kConsidered,
  kRemoved,
  kOptions,
  kSlowdown,
  kSource,
  kBestEffort,
  kNotes,
  kNearest
};

// Whole numbers are shorter, and quicker to write.
constexpr double kMillion = 1e6;
std::int64_t in_millionths(float cost) { return std::llround(std::fmin(std::fmax(cost, -1e12), 1e12) * kMillion); }
float from_millionths(const Json& cost) { return static_cast<float>(cost.number() / kMillion); }

// A list of costs is mostly zeros, and lists only the others: place, value, place, value.
void write_parts(JsonWriter& out, std::span<const float> parts) {
  for (std::size_t at = 0; at < parts.size(); ++at) {
    if (parts[at] != 0) out.value(at).value(in_millionths(parts[at]));
  }
}

std::string decision_line(const Decision& decision) {
  constexpr std::size_t kUsualBytes = 320;
  JsonWriter out;
  out.reserve(kUsualBytes);
  out.array([&] {
    out.value(decision.name).value(decision.uuid).value(decision.considered).value(decision.removed).array([&] {
      for (std::size_t at = 0; at < decision.options.size() && at <= decision.chain->alternates; ++at) {
        const Decision::Option& option = decision.options[at];
        out.array([&] { write_parts(out.value(option.node).value(in_millionths(option.cost)), option.parts); });
      }
    });
    out.value(decision.slowdown.value).value(static_cast<int>(decision.slowdown.source));
    out.value(decision.best_effort).value(decision.notes);
    if (const auto& nearest = decision.nearest) out.value(nearest->node).value(nearest->filter).value(nearest->reason);
  });
  return std::move(out).take();
}

std::shared_ptr<const Chain> chain_from(const Json& outline) {
  const auto chain = std::make_shared<Chain>();
  chain->name = outline["name"].text();
  chain->alternates = outline["alternates"].integer();
  for (const Json& name : outline["filters"].items()) chain->filters.push_back({name.text()});
  for (const Json& name : outline["weighers"].items()) chain->weighers.push_back({name.text()});
  return chain;
}

Decision decision_from(const Json::Array& fields, std::shared_ptr<const Chain> chain) {
  Decision decision{.chain = std::move(chain),
                    .name = fields.at(kName).text(),
                    .uuid = Uuid::parse(fields.at(kUuid).text()).value_or(Uuid()),
                    .slowdown = {static_cast<float>(fields.at(kSlowdown).number()),
                                 static_cast<SlowdownSource>(fields.at(kSource).integer())},
                    .considered = static_cast<int>(fields.at(kConsidered).integer()),
                    .best_effort = fields.at(kBestEffort).is_true()};
  for (const Json& count : fields.at(kRemoved).items()) decision.removed.push_back(static_cast<int>(count.integer()));
  for (const Json& note : fields.at(kNotes).items()) decision.notes.push_back(note.text());
  for (const Json& listed : fields.at(kOptions).items()) {
    const Json::Array& values = listed.items();
    std::vector<float> parts(2 * decision.chain->weighers.size());
    for (std::size_t at = 2; at < values.size(); at += 2)
      parts.at(values[at].integer()) = from_millionths(values.at(at + 1));
    decision.options.push_back({values.at(0).text(), from_millionths(values.at(1)), std::move(parts)});
  }
  if (fields.size() > kNearest)
    decision.nearest = {fields[kNearest].text(), fields.at(kNearest + 1).text(), fields.at(kNearest + 2).text()};
  return decision;
}

}  // namespace

std::string outline_of(const Chain& chain) {
  return json_object([&](JsonWriter& out) {
    out.field("name", chain.name).field("alternates", chain.alternates);
    out.field("filters", chain.filters | std::views::transform(&Chain::FilterStep::name));
    out.field("weighers", chain.weighers | std::views::transform(&Chain::WeigherStep::name));
  });
}

void tell_feed(EventLines& events, const Decision& decision) {
  if (!events.is_on() || decision.repeated || !decision.victims.empty()) return;
  if (decision.is_refusal()) {
    events.add("refused", [&](JsonWriter& out) {
      if (!decision.name.empty()) out.field("workload", decision.name);
      out.field("detail", refusal_in_words(decision));
    });
  }
  events.add_decision(decision_line(decision), decision.chain->outline);
}

std::optional<DecisionLog::Entry> decisions_in_feed(const Fleet& fleet, const Uuid& request) {
  const std::array clues{request.text()};
  std::vector<Decision> decisions;
  Timestamp time = 0;
  scan_feed(fleet, 0, clues, [&](const FeedEntry& entry) {
    if (entry.kind != LineKind::kDecision || !entry.origin.ends_with(clues[0] + "\"]")) return true;
    time = entry.time;
    decisions.push_back(decision_from(Json::parse(entry.json).items(),
                                      decisions.empty() ? chain_from(Json::parse(entry.chain)) : decisions[0].chain));
    return true;
  });
  if (decisions.empty()) return std::nullopt;
  return DecisionLog::Entry{request, time, false, Cow(std::move(decisions))};
}

}  // namespace berth
