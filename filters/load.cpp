#include "core/plugin.h"
#include "models/demand/measured_load.h"

namespace berth {
namespace {

class LoadLimit final : public Filter {
 public:
  explicit LoadLimit(Options& options)
      : max_cpu_(static_cast<float>(options.number("max_cpu", {.fallback = 90, .min = 0, .max = 1e4}))),
        max_pressure_(static_cast<float>(options.number("max_pressure", {.fallback = 50, .min = 0, .max = 100}))),
        best_effort_(options.flag("best_effort", false)) {}

  [[nodiscard]] Filtering prepare(const Question& question) const override {
    const Fleet& fleet = question.fleet;
    const MeasuredLoad& measured = measured_load(fleet);
    if (measured.is_empty()) return {.note = [](const Node& /*node*/) { return std::string(kAllUnknown); }};
    const auto miss = [this, &fleet, &measured](const NodePage& page, const Mask& open, Column<float>& out) {
      for (std::size_t row = 0; row < kPageRows; ++row) {
        if (open[row] == 0) continue;
        const auto load = measured.estimate(fleet, page, row);
        out[row] = std::max(load.cpu - (max_cpu_ / 100), load.pressure - (max_pressure_ / 100)) - kRounding;
      }
    };
    const auto reason = [this, &fleet, &measured](const Node& node) {
      const auto load = measured.estimate(fleet, fleet.page_of(node.id), node.id % kPageRows);
      if (load.cpu * 100 > max_cpu_) {
        return fmt::format("is at {:.0f}% CPU with its latest claims, above the maximum of {}%", load.cpu * 100,
                           max_cpu_);
      }
      return fmt::format("has a pressure of {:.0f}%, above the maximum of {}%", load.pressure * 100, max_pressure_);
    };
    return {miss, reason, best_effort_};
  }

  [[nodiscard]] Keeps keeps() const override { return Keeps::kNewcomersOut; }

 private:
  static constexpr float kRounding = 1e-5F;
  static constexpr std::string_view kAllUnknown = "every node's load is unknown, so none was filtered out";

  float max_cpu_;
  float max_pressure_;
  bool best_effort_;
};

const Registration<LoadLimit> kRegistration{"load", "Keeps nodes whose measured CPU and pressure are within limits."};

}  // namespace
}  // namespace berth
