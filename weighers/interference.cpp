#include "core/plugin.h"
#include "models/slowdown/contention.h"
#include "models/slowdown/model.h"

namespace berth {
namespace {

// Cost: contention for the same resources, both ways, between the newcomer and each resident that the matrix has
// not measured it with; or the logarithm of the paper's score of the node.
class Interference final : public Weigher {
 public:
  explicit Interference(Options& options) : paper_(options.choice("mode", {"contention", "paper"}) == "paper") {}

  [[nodiscard]] Weighing prepare(const Question& question) const override {
    if (paper_) {
      return {[score = PaperScore(question.fleet, question.workload, question.indexes)](
                  const NodePage& page, const Mask& /*open*/, Column<float>& out) { score.add_logarithm(page, out); }};
    }
    if (question.fleet.levels_of(question.workload) == nullptr) return {};
    const auto model = SlowdownModel::charging(charges(), question);
    return {.cost = [model](const NodePage& page, const Mask& open,
                            Column<float>& out) { model->find_pair_harm(page, open, out); },
            .least = [model](const NodePage& page) { return model->least_pair_harm(page); }};
  }

  [[nodiscard]] SlowdownSource charges() const override { return SlowdownSource::kLevels; }

 private:
  bool paper_;
};

const Registration<Interference> kRegistration{"interference", "Charges contention for the same resource, by levels."};

}  // namespace
}  // namespace berth
