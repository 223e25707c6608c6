#include "core/plugin.h"
#include "models/qoe/forecast.h"

namespace berth {
namespace {

// Cost: the points of QoE that the newcomer and the residents would lose. By default, falling through the whole
// five-point opinion scale costs as much as running twice as long.
class QoeLoss final : public Weigher {
 public:
  explicit QoeLoss(Options& options)
      : point_cost_(static_cast<float>(options.number("point_cost", {.fallback = 0.25, .min = 0, .max = 1e6}))) {}

  [[nodiscard]] Weighing prepare(const Question& question) const override {
    if (!QoeForecast::applies(question)) return {};
    const auto forecast = std::make_shared<QoeForecast>(question);
    const auto cost = [this, forecast](const NodePage& page, const Mask& open, Column<float>& out) {
      forecast->find_points_lost(page, open, point_cost_, out);
    };
    return {.cost = cost, .note = [forecast](const Node& node) { return forecast->explain(node); }};
  }

 private:
  float point_cost_;
};

const Registration<QoeLoss> kRegistration{"qoe_threshold", "Charges the QoE that the newcomer and residents lose."};

}  // namespace
}  // namespace berth
