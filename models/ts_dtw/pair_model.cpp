#include "models/ts_dtw/pair_model.h"

#include "base/error.h"
#include "models/ml/model_file.h"
#include "models/ts_dtw/dtw.h"

namespace berth {

CounterScale scale_of(const SoloProfiles& profiles) {
  std::vector<const Sketch*> sketches;
  for (const auto& entry : profiles) sketches.push_back(&entry.second);
  return CounterScale(sketches);
}

std::vector<double> pair_features(const ScaledSketch& sufferer, const ScaledSketch& neighbour, bool with_dtw) {
  static constexpr Curve kAverage{};
  std::vector<double> features;
  for (std::size_t counter = 0; counter < sufferer.size(); ++counter) {
    const Curve& own = sufferer[counter] ? *sufferer[counter] : kAverage;
    const Curve& other = neighbour[counter] ? *neighbour[counter] : kAverage;
    const double own_mean = mean_of(own);
    const double other_mean = mean_of(other);
    features.insert(features.end(), {own_mean, other_mean, own_mean * other_mean});
    if (with_dtw) features.push_back(std::sqrt(dtw(own, other, kSketchBand) / kSketchPoints));
  }
  return features;
}

PairModel::PairModel(const Json& json)
    : with_dtw(json["method"].text() == "dtw"),
      least(model_number(json, "least", 1e-7, 1e6)),
      most(model_number(json, "most", least, 1e6)),
      uncertainty(model_number(json, "uncertainty", 0, 100)) {
  if (!with_dtw && json["method"].text() != "means") invalid("'method' must be dtw or means");
  const auto& members = json["profiles"].members();
  if (members.empty() || members.size() > kMaxProfiles) invalid("'profiles' must hold 1 to {} classes", kMaxProfiles);
  for (const auto& [name, sketch] : members) profiles[name] = read_sketch(sketch);
  scale = scale_of(profiles);
  if (!std::ranges::equal(json["counters"].items(), scale.counters(), {}, &Json::text))
    invalid("'counters' must be those of the profiles");
  const ScaledSketch blank = scale.apply({});
  fit = {model_number(json, "intercept", -1e6, 1e6),
         model_numbers(json, "weights", pair_features(blank, blank, with_dtw).size())};
}

std::string PairModel::json() const {
  return json_object([&](JsonWriter& out) {
    out.field("method", with_dtw ? "dtw" : "means").field("counters", scale.counters());
    out.field("intercept", fit.intercept).field("weights", fit.weights);
    out.field("least", least).field("most", most).field("uncertainty", uncertainty);
    out.object("profiles", [&] {
      for (const auto& [name, sketch] : profiles) write_sketch(out.key(name), sketch);
    });
  });
}

double PairModel::slowdown(const ScaledSketch& sufferer, const ScaledSketch& neighbour) const {
  return std::clamp(std::exp(fit.at(pair_features(sufferer, neighbour, with_dtw))), least, most);
}

}  // namespace berth
