// Model files of every kind. The input is a file, a form feed, and a table to predict from.
#include <cmath>

#include "base/text.h"
#include "models/ml/model_file.h"
#include "tests/fuzz/targets/target.h"

namespace berth::fuzz {
namespace {

// {"repeat": [1, 2], "to": 5} stands for [1, 2, 1, 2, 1], so that a short input can hold an LSTM's weights.
void expand_repeats(Json& json, std::int64_t& budget) {
  const Json::Array& pattern = json["repeat"].items();
  if (const auto count = json["to"].integer(); !pattern.empty() && count > 0 && count <= budget) {
    budget -= count;
    Json::Array items;
    for (std::int64_t at = 0; at < count; ++at) items.emplace_back(pattern[at % pattern.size()].number());
    json = Json(std::move(items));
  } else if (auto* items = std::get_if<Json::Array>(&json.value())) {
    for (Json& item : *items) expand_repeats(item, budget);
  } else if (auto* members = std::get_if<Json::Object>(&json.value())) {
    for (auto& member : *members) expand_repeats(member.second, budget);
  }
}

}  // namespace

void model(std::string_view input) {
  const std::string text(take_until(input, '\f'));
  unless_refused([&] { return read_model_file({"f", text}); });

  // No mutation keeps the checksum right, so the body goes to its reader directly.
  const Json file = Json::parse(text);
  const auto kind = model_kinds().find(file["kind"].text());
  if (kind == model_kinds().end()) return;
  Json body = file["model"];
  constexpr std::int64_t kMostRepeats = 50'000;
  std::int64_t budget = kMostRepeats;
  expand_repeats(body, budget);
  kind->second.check(body);

  const bool is_large = kMostRepeats - budget > 1000;
  if (!is_large) {
    const std::string written = write_model_file(kind->first, body.dump());
    require(accepted([&] { return read_model_file({"f", written}); }).model.dump() == body.dump(),
            "a written model reads as it was");
  }
  for (const auto& prediction : kind->second.predict(body, {"d", std::string(input.substr(0, is_large ? 16 : 400))}))
    require(kind->first == "classifier" || parse_number(prediction).has_value(), "a prediction is a finite number");
}

}  // namespace berth::fuzz
