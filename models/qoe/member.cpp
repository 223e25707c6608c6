#include "models/qoe/member.h"

#include "base/error.h"
#include "base/text.h"
#include "models/ml/model_file.h"

namespace berth::qoe {
namespace {

// A summary holds each column's mean over so many of the latest rows.
constexpr std::array<std::size_t, 4> kSpans{1, 3, 8, kWindowRows};

}  // namespace

Member Member::read(const Json& json, const std::vector<std::string>& features) {
  const auto method = std::ranges::find(kMethodNames, json["method"].text()) - kMethodNames.begin();
  if (method == std::ssize(kMethodNames)) invalid("'method' must be ridge, trees or lstm");
  Member member{.method = static_cast<Method>(method), .target = TargetScale::read(json["target"])};
  member.has_history = member.method != Method::kLstm && json["history"].is_true();
  const auto& names = json["features"].items();
  if (names.empty() || names.size() > features.size()) invalid("a member must read some of the model's 'features'");
  for (const Json& name : names) {
    const auto found = std::ranges::find(features, name.text());
    if (found == features.end()) invalid("{} is not among the model's 'features'", quote(name.text()));
    member.columns.push_back(found - features.begin());
  }
  const std::size_t width = member.summary_width();
  if (member.method == Method::kTrees) {
    member.trees = BoostedTrees(json["boosting"], width);
    return member;
  }
  for (const Json& scale : json["scales"].items()) member.scales.push_back(Scale::read(scale));
  if (member.scales.size() != width) invalid("'scales' must hold {} entries", width);
  if (member.method == Method::kRidge) {
    member.ridge = {model_number(json, "intercept", -1e30, 1e30), model_numbers(json, "weights", width)};
  } else {
    member.lstm.shape.inputs = width;
    const auto weights = model_numbers(json, "weights", member.lstm.shape.blocks().back().end());
    member.lstm.weights.assign(weights.begin(), weights.end());
  }
  return member;
}

void Member::write(JsonWriter& out, const std::vector<std::string>& features) const {
  out.object([&] {
    out.field("method", name_of(method)).field("history", has_history).array("features", [&] {
      for (const std::size_t column : columns) out.value(features[column]);
    });
    target.write(out.key("target"));
    out.array("scales", [&] {
      for (const Scale& scale : scales) scale.write(out);
    });
    if (method == Method::kRidge) out.field("intercept", ridge.intercept).field("weights", ridge.weights);
    if (method == Method::kTrees) trees.write(out.key("boosting"));
    if (method == Method::kLstm) out.field("weights", lstm.weights);
  });
}

std::size_t Member::summary_width() const { return columns.size() * (has_history ? kSpans.size() : 1); }

std::vector<float> Member::summary(const Window& window) const {
  const std::size_t rows = window.rows();
  std::vector<float> means;
  means.reserve(summary_width());
  for (const std::size_t column : columns) {
    double sum = 0;
    std::size_t count = 0;
    for (const std::size_t span : std::span(kSpans).first(has_history ? kSpans.size() : 1)) {
      while (count < span && count < rows) sum += window.at(rows - ++count, column);
      means.push_back(static_cast<float>(sum / static_cast<double>(count)));
    }
  }
  return means;
}

std::vector<double> Member::scaled(std::span<const float> summary) const {
  std::vector<double> values(summary.size());
  for (std::size_t at = 0; at < summary.size(); ++at) values[at] = scales[at].apply(summary[at]);
  return values;
}

std::vector<float> Member::sequence(const Window& window) const {
  const std::size_t padding = kWindowRows - window.rows();
  std::vector<float> values;
  values.reserve(kWindowRows * columns.size());
  for (std::size_t step = 0; step < kWindowRows; ++step) {
    const std::size_t row = std::max(step, padding) - padding;
    for (std::size_t at = 0; at < columns.size(); ++at) values.push_back(scales[at].apply(window.at(row, columns[at])));
  }
  return values;
}

float Member::predict(const Window& window) const {
  if (method == Method::kLstm) return target.restore(lstm.predict(sequence(window)));
  if (method == Method::kTrees) return target.restore(trees.predict(summary(window)));
  return target.restore(static_cast<float>(ridge.at(scaled(summary(window)))));
}

}  // namespace berth::qoe
