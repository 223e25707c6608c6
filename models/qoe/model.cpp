#include "models/qoe/model.h"

#include "core/error.h"

namespace berth {

struct QoeModel::Parts {
  std::vector<std::string> features;
};

QoeModel::QoeModel(const Json& /*model*/) { invalid("QoE models cannot be read yet"); }
const std::vector<std::string>& QoeModel::features() const { return parts_->features; }
std::size_t QoeModel::window() const { return 0; }
float QoeModel::validation_error() const { return NAN; }
std::pair<float, float> QoeModel::range() const { return {NAN, NAN}; }
float QoeModel::predict(const Series& /*recent*/) const { return NAN; }

}  // namespace berth
