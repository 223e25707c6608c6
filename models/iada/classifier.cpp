#include "models/iada/classifier.h"

#include "base/csv_cell.h"
#include "base/error.h"
#include "base/text.h"
#include "models/iada/kmeans.h"
#include "models/iada/trace_csv.h"

namespace berth::iada {
namespace {

constexpr float kLeastBelievedUse = 4;

Points model_points(const Json& model, std::string_view key, std::size_t width) {
  const std::size_t rows = std::max<std::size_t>(model[key].items().size() / width, 1);
  return {width, model_numbers(model, key, rows * width)};
}

std::vector<std::string> predict_labels(const Json& model, const DataFile& data) {
  const Classifier classifier(model);
  const Series series = read_trace(data, Columns::kIada).series;
  std::vector<std::string> labels;
  for (std::size_t row = 0; row < series.rows(); ++row) labels.push_back(csv_cell(classifier.label(series.row(row))));
  return labels;
}

const ModelKindRegistration kClassifierRegistration{
    kClassifierKind, {train_classifier, [](const Json& model) { const Classifier checked(model); }, predict_labels}};

}  // namespace

std::optional<std::size_t> resource_of(std::string_view label) {
  constexpr std::array<std::string_view, kResources> kShortNames{"compute", "mem", "io", "llc", "net"};
  const std::string word = lower(label.substr(0, label.find_first_of("_- ")));
  for (std::size_t resource = 0; resource < kResources; ++resource) {
    if (word == kPressureNames[resource] || word == kShortNames[resource]) return resource;
  }
  return std::nullopt;
}

Classifier::Classifier(const Json& model) {
  for (const Json& label : model["labels"].items()) {
    labels_.push_back(label.text());
    resources_.push_back(resource_of(label.text()));
  }
  if (labels_.size() < 2 || labels_.size() > kMaxLabels) invalid("'labels' must hold 2 to {} names", kMaxLabels);
  for (const Json& metric : model["metrics"].items()) {
    const auto* const found = std::ranges::find(kIadaMetrics, metric.text());
    if (found == kIadaMetrics.end()) invalid("'metrics': {} is not one of IADA's", quote(metric.text()));
    columns_.push_back(found - kIadaMetrics.begin());
  }
  if (columns_.empty() || columns_.size() > kIadaMetrics.size()) invalid("'metrics' must hold 1 to 7 names");

  const std::size_t pairs = labels_.size() * (labels_.size() - 1) / 2;
  svm_ = {model_number(model, "gamma", 0, 1e6), labels_.size(), model_points(model, "vectors", columns_.size())};
  svm_.weights = {pairs, model_numbers(model, "weights", pairs * svm_.vectors.rows())};
  svm_.offsets = model_numbers(model, "offsets", pairs);
  landmarks_ = model_points(model, "landmarks", columns_.size());
  needs_ = {columns_.size(), model_numbers(model, "needs", columns_.size() * labels_.size())};
  // Thresholds are no substitute for labels that are not resources.
  if (std::ranges::any_of(resources_, [](const auto& resource) { return resource.has_value(); }))
    reach_ = model_number(model, "reach", 0, 1e30);
  for (std::size_t resource = 0; resource < kResources; ++resource) {
    std::ranges::copy(model_numbers(model["steps"], kPressureNames[resource], 3), steps_[resource].begin());
    if (!std::ranges::is_sorted(steps_[resource])) invalid("'steps' of {} must rise", kPressureNames[resource]);
  }
}

std::optional<std::size_t> Classifier::verdict(Reading metrics) const {
  std::array<double, kIadaMetrics.size()> buffer{};
  const auto point = std::span(buffer).first(columns_.size());
  for (std::size_t at = 0; at < point.size(); ++at) point[at] = metrics[columns_[at]];
  const Nearest landmark = nearest(landmarks_, point);
  if (landmark.squared_distance > reach_ * reach_) return std::nullopt;
  for (std::size_t at = 0; at < point.size(); ++at) {
    if (std::isnan(point[at])) point[at] = landmarks_.row(landmark.row)[at];
  }
  const std::size_t label = svm_.predict(point);
  if (!resources_[label]) return label;
  const auto suffices = [](double value, double need) { return need == 0 || value >= need; };
  if (!std::ranges::equal(point, needs_.row(label), suffices)) return std::nullopt;
  // A light CPU load lies close to a disk job's samples, as both leave most metrics near zero. So a resource that is
  // hardly used, or not measured, is not believed against the thresholds.
  const std::size_t resource = *resources_[label];
  const Use use = use_of(metrics);
  const bool is_borne_out = use[resource] >= kLeastBelievedUse || busiest_resource(use) == resource;
  return is_borne_out ? std::optional(label) : std::nullopt;
}

std::optional<std::size_t> Classifier::resource(Reading metrics) const {
  const auto label = verdict(metrics);
  return label ? resources_[*label] : std::nullopt;
}

std::string_view Classifier::label(Reading metrics) const {
  if (const auto label = verdict(metrics)) return labels_[*label];
  const std::size_t resource = busiest_resource(use_of(metrics));
  const auto own = std::ranges::find(resources_, std::optional(resource));
  return own == resources_.end() ? kPressureNames[resource] : std::string_view(labels_[own - resources_.begin()]);
}

}  // namespace berth::iada
