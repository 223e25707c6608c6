#include "base/text.h"
#include "core/plugin.h"
#include "models/qoe/forecast.h"

namespace berth {
namespace {

std::string lacks(std::span<const QoeEffect> effects) {
  const QoeEffect& worst = *std::ranges::max_element(effects, {}, &QoeEffect::shortfall);
  const std::string who =
      worst.is_newcomer ? "the workload" : "a resident of class " + quote(worst.workload_class->text());
  return fmt::format("would give {} a QoE of {:.4g}, {} of {:.4g}, by the {}", who, worst.after,
                     worst.objective.lower_is_better ? "above its maximum" : "below its minimum", worst.objective.bound,
                     describe(worst.source));
}

class QoeThreshold final : public Filter {
 public:
  explicit QoeThreshold(Options& options) : best_effort_(options.flag("best_effort", false)) {}

  [[nodiscard]] Filtering prepare(const Question& question) const override {
    if (!QoeForecast::applies(question)) return {};
    const auto forecast = question.shared.get<QoeForecast>(question);
    Filtering filtering = node_by_node(std::bind_front(&QoeForecast::greatest_shortfall, forecast),
                                       [forecast](const Node& node) { return lacks(forecast->effects(node)); });
    filtering.best_effort = best_effort_;
    filtering.note = std::bind_front(&QoeForecast::explain, forecast);
    return filtering;
  }

  [[nodiscard]] Keeps keeps() const override { return Keeps::kQoeLimits; }

 private:
  bool best_effort_;
};

const Registration<QoeThreshold> kRegistration{"qoe_threshold",
                                               "Holds the newcomer and every resident to its QoE objective."};

}  // namespace
}  // namespace berth
