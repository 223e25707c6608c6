#include "core/plugin.h"
#include "models/slowdown/arrival_rebate.h"
#include "models/slowdown/model.h"

namespace berth {
namespace {

// Orzechowski (2017), Figure 4: the sum of the newcomer's slowdowns beside each resident, so an empty node wins.
// A move is judged by the paper's measure of a whole layout, the sum of every λ, which counts each pair both ways.
Weighing paper_rule(const Question& question) {
  const PairSources by_matrix{{SlowdownSource::kMatrix}, {SlowdownSource::kMatrix}};
  return {[model = std::make_shared<SlowdownModel>(question, by_matrix), arriving = question.arriving](
              const NodePage& page, const Mask& /*open*/, Column<float>& out) {
    model->for_each_table(page, out, [&](const PairTable& table, auto& excess) {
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
    const auto model = SlowdownModel::charging(charges(), question);
    SlowdownModel::Rebates rebates;
    Weighing weighing;
    if (rebate_ && question.arriving) {
      rebates = std::bind_front(&ArrivalRebate::per_resident, std::make_shared<ArrivalRebate>(question));
      weighing.rebate_taken = [model, rebates](const NodePage& page, const Mask& open, Column<float>& out) {
        model->find_pair_rebate(page, open, out, rebates);
      };
    }
    weighing.cost = [model, rebates](const NodePage& page, const Mask& open, Column<float>& out) {
      model->find_pair_harm(page, open, out, rebates);
    };
    weighing.least = [model, rebates](const NodePage& page) { return model->least_pair_harm(page, rebates); };
    return weighing;
  }

  [[nodiscard]] bool follows_arrival_order() const override { return paper_; }
  [[nodiscard]] SlowdownSource charges() const override { return SlowdownSource::kMatrix; }

 private:
  bool paper_;
  bool rebate_;
};

const Registration<Complementarity> kRegistration{"complementarity",
                                                  "Charges the slowdown suffered and inflicted, by the matrix."};

}  // namespace
}  // namespace berth
