#include "core/plugin.h"
#include "core/text.h"
#include "models/qoe_forecast.h"

namespace berth {
namespace {

constexpr float kRounding = 1e-5F;

// A resident that is already below its minimum bars only newcomers that make it worse.
float shortfall(const QoeEffect& effect) {
  if (effect.minimum <= 0 || (!effect.is_newcomer && effect.after >= effect.before)) return 0;
  return std::max(1 - (effect.after / effect.minimum) - kRounding, 0.0F);
}

std::string lacks(std::span<const QoeEffect> effects) {
  const QoeEffect& worst = *std::ranges::max_element(effects, {}, shortfall);
  const std::string who =
      worst.is_newcomer ? "the workload" : "a resident of class " + quote(worst.workload_class->name.text());
  return fmt::format("would give {} a QoE of {:.4g}, below its minimum of {:.4g}", who, worst.after, worst.minimum);
}

class QoeThreshold final : public Filter {
 public:
  explicit QoeThreshold(Options& options) : best_effort_(options.flag("best_effort", false)) {}

  [[nodiscard]] Filtering prepare(const Question& question) const override {
    if (!QoeForecast::applies(question)) return {};
    const auto forecast = std::make_shared<QoeForecast>(question);
    const auto miss = [forecast](const NodePage& page, const Mask& open, Column<float>& out) {
      for (std::size_t row = 0; row < kPageRows; ++row) {
        if (open[row] == 0) continue;
        for (const auto& effect : forecast->effects(*page.node(row))) out[row] = std::max(out[row], shortfall(effect));
      }
    };
    return {miss, [forecast](const Node& node) { return lacks(forecast->effects(node)); }, best_effort_};
  }

 private:
  bool best_effort_;
};

const Registration<QoeThreshold> kRegistration{"qoe_threshold",
                                               "Holds the newcomer and every resident at or above its minimum QoE."};

}  // namespace
}  // namespace berth
