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
    const auto forecast = question.shared.get<QoeForecast>(question);
    Weighing weighing{.note = std::bind_front(&QoeForecast::explain, forecast)};
    QoeBound* bound = forecast->bound();
    if (bound == nullptr) {
      weighing.cost = [this, forecast](const NodePage& page, const Mask& open, Column<float>& out) {
        for (std::size_t row = 0; row < kPageRows; ++row)
          out[row] = open[row] != 0 ? point_cost_ * forecast->points_lost(*page.node(row)) : 0;
      };
      return weighing;
    }
    weighing.bound = [this, bound](const NodePage& page, const Mask& open, Column<float>& out) {
      add_scaled(out, bound->on(page, open), point_cost_);
    };
    weighing.beyond_bound = [this, forecast, bound](const NodePage& page, std::size_t row) {
      const float least = bound->last_at(page, row);
      const float beyond = forecast->points_lost(*page.node(row)) - least;
      // Or rounding would have every one of many equal nodes worked out.
      return beyond > kRounding * (1 + std::abs(least)) ? point_cost_ * beyond : 0;
    };
    return weighing;
  }

 private:
  static constexpr float kRounding = 2e-5F;

  float point_cost_;
};

const Registration<QoeLoss> kRegistration{"qoe_threshold", "Charges the QoE that the newcomer and residents lose."};

}  // namespace
}  // namespace berth
