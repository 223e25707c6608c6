#include "models/qoe/model.h"

#include "base/error.h"
#include "models/ml/model_file.h"
#include "models/qoe/member.h"

namespace berth {

struct QoeModel::Parts {
  std::vector<std::string> features;
  std::vector<float> usual;
  std::vector<qoe::Member> members;
  std::vector<double> weights;
  float validation_error = 0;
  std::pair<float, float> range;
};

QoeModel::QoeModel(const Json& model) {
  constexpr std::size_t kMostFeatures = 4096;
  Parts parts;
  for (const Json& name : model["features"].items()) parts.features.push_back(name.text());
  if (parts.features.empty() || parts.features.size() > kMostFeatures || std::ranges::count(parts.features, "") > 0) {
    invalid("'features' must hold from 1 to {} names", kMostFeatures);
  }
  const auto usual = model_numbers(model, "usual", parts.features.size());
  parts.usual.assign(usual.begin(), usual.end());
  const auto& members = model["members"].items();
  if (members.empty() || members.size() > qoe::kMethodNames.size()) invalid("'members' must hold from 1 to 3 models");
  for (const Json& member : members) parts.members.push_back(qoe::Member::read(member, parts.features));
  parts.weights = model_numbers(model, "weights", members.size());
  if (std::ranges::min(parts.weights) < 0 || std::ranges::max(parts.weights) > 1) {
    invalid("'weights' must be from 0 to 1");
  }
  parts.validation_error = static_cast<float>(model_number(model, "validation_error", 0, 1e30));
  const auto range = model_numbers(model, "range", 2);
  if (range[0] > range[1]) invalid("'range' must start with its lower end");
  parts.range = {static_cast<float>(range[0]), static_cast<float>(range[1])};
  parts_ = std::make_shared<const Parts>(std::move(parts));
}

const std::vector<std::string>& QoeModel::features() const { return parts_->features; }
std::size_t QoeModel::window() const { return qoe::kWindowRows; }
float QoeModel::validation_error() const { return parts_->validation_error; }
std::pair<float, float> QoeModel::range() const { return parts_->range; }

float QoeModel::predict(const Series& recent) const {
  const qoe::Window window = qoe::cut_window(recent, 0, recent.rows() - 1, parts_->usual);
  double sum = 0;
  for (std::size_t at = 0; at < parts_->members.size(); ++at) {
    sum += parts_->weights[at] * parts_->members[at].predict(window);
  }
  return static_cast<float>(sum);
}

}  // namespace berth
