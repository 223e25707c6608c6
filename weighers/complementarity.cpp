#include "core/plugin.h"
#include "models/arrival_rebate.h"
#include "models/forecast.h"

namespace berth {
namespace {

// Orzechowski (2017), Figure 4: the sum of the newcomer's slowdowns beside each resident, so an empty node wins.
// A move is judged by the paper's measure of a whole layout, the sum of every λ, which counts each pair both ways.
Weighing paper_rule(const Question& question) {
  const Evidence matrix_only{.levels = false};
  return {[forecast = Forecast(question, {matrix_only, matrix_only}), arriving = question.arriving](
              const NodePage& page, const Mask& /*open*/, Column<float>& out) mutable {
    forecast.for_page(page, out, [&](const PairTable& table, auto& excess) {
      arriving ? table.add_suffered(page, excess) : table.add_harm(page, excess);
    });
    add_scaled(out, page.resident_counts(), arriving ? 1 : 2);
  }};
}

// Cost: the slowdown that the newcomer would suffer, plus what it would inflict, by the node type's matrix.
class Complementarity final : public Weigher {
 public:
  explicit Complementarity(Options& options)
      : paper_(options.choice("mode", {"two_way", "paper"}) == "paper"), rebate_(options.flag("rebate", true)) {}

  [[nodiscard]] Weighing prepare(const Question& question) const override {
    if (paper_) return paper_rule(question);
    if (question.fleet.matrices().empty()) return {};
    const Judges judges{.consulted = {.levels = question.is_weighed_by("interference")}, .charged = {.levels = false}};
    const auto forecast = std::make_shared<Forecast>(question, judges);
    Weighing weighing{[forecast](const NodePage& page, const Mask& /*open*/, Column<float>& out) {
      forecast->for_page(page, out, [&](const PairTable& table, auto& harm) { table.add_harm(page, harm); });
    }};
    if (rebate_ && question.arriving) {
      const auto rebate = std::make_shared<ArrivalRebate>(question);
      weighing.rebate = [forecast, rebate](const NodePage& page, const Mask& /*open*/, Column<float>& out) {
        forecast->for_page(page, out, [&](PairTable& table, auto& sum) {
          table.add_pair_costs(page, rebate->per_resident(table), sum);
        });
      };
      weighing.net = [forecast, rebate](const NodePage& page, const Mask& /*open*/, Column<float>& out) {
        forecast->for_page(page, out, [&](PairTable& table, auto& sum) {
          table.add_net_harm(page, rebate->per_resident(table), sum);
        });
      };
    }
    return weighing;
  }

  [[nodiscard]] bool follows_arrival_order() const override { return paper_; }

 private:
  bool paper_;
  bool rebate_;
};

const Registration<Complementarity> kRegistration{"complementarity",
                                                  "Charges the slowdown suffered and inflicted, by the matrix."};

}  // namespace
}  // namespace berth
