#include "models/qoe/scaling.h"

#include "base/error.h"
#include "models/qoe/dataset.h"

namespace berth::qoe {
namespace {

constexpr double kOutlierShare = 0.005;
constexpr double kLeastDeviation = 1e-20;
constexpr double kLargestBound = 10.0 * kLargestValue;

Scale standardise(const std::vector<float>& values, float low, float high) {
  const auto count = static_cast<double>(values.size());
  double mean = 0;
  for (const float value : values) mean += std::clamp(value, low, high) / count;
  double variance = 0;
  for (const float value : values) variance += std::pow(std::clamp(value, low, high) - mean, 2) / count;
  const bool varies = low < high && std::sqrt(variance) > 2 * kLeastDeviation;
  return {low, high, static_cast<float>(mean), varies ? static_cast<float>(std::sqrt(variance)) : 1};
}

}  // namespace

Scale Scale::fit(const std::vector<float>& values) {
  return standardise(values, quantile(values, kOutlierShare), quantile(values, 1 - kOutlierShare));
}

Scale Scale::read(const Json& json) {
  const auto number = [&](const char* key, double least) {
    return static_cast<float>(model_number(json, key, least, kLargestBound));
  };
  const Scale scale{number("low", -kLargestBound), number("high", -kLargestBound), number("mean", -kLargestBound),
                    number("deviation", kLeastDeviation)};
  if (scale.low > scale.high) invalid("'low' must not be above 'high'");
  return scale;
}

void Scale::write(JsonWriter& out) const {
  out.object([&] { out.field("low", low).field("high", high).field("mean", mean).field("deviation", deviation); });
}

float Scale::apply(float value) const { return (std::clamp(value, low, high) - mean) / deviation; }

bool TargetScale::has_heavy_tail(const std::vector<float>& targets) {
  const float least = std::ranges::min(targets);
  const float median = quantile(targets, 0.5);
  return least > 0 && quantile(targets, 0.99) - median > 2 * (median - least);
}

TargetScale TargetScale::fit(std::vector<float> targets, bool is_logarithmic) {
  for (float& target : targets) target = is_logarithmic ? std::log(target) : target;
  const auto [low, high] = std::ranges::minmax(targets);
  return {is_logarithmic, standardise(targets, low, high)};
}

TargetScale TargetScale::read(const Json& json) {
  const TargetScale target{json["logarithmic"].is_true(), Scale::read(json["scale"]),
                           static_cast<float>(model_number(json, "gain", 0.1, 10))};
  if (target.is_logarithmic && target.scale.high > std::log(kLargestBound)) invalid("the target's 'high' is too large");
  return target;
}

void TargetScale::write(JsonWriter& out) const {
  out.object([&] { scale.write(out.field("logarithmic", is_logarithmic).field("gain", gain).key("scale")); });
}

float TargetScale::apply(float target) const { return scale.apply(is_logarithmic ? std::log(target) : target); }

float TargetScale::restore(float output) const {
  const float value = scale.mean + (std::isnan(output) ? 0 : output * scale.deviation);
  if (!is_logarithmic) return std::clamp(value, scale.low, scale.high);
  return std::exp(std::clamp(value + std::log(gain), scale.low, scale.high));
}

}  // namespace berth::qoe
