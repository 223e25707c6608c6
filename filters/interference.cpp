#include <cmath>

#include "core/plugin.h"
#include "models/slowdown/contention.h"
#include "models/slowdown/model.h"

namespace berth {
namespace {

constexpr float kScoreRounding = 1e-5F;

// The logarithm of the paper's product, or of 1 + the contention that the newcomer would suffer and inflict.
PageFunction log_score(const Question& question, bool paper) {
  if (paper) {
    return [score = PaperScore(question.fleet, question.workload, question.indexes)](
               const NodePage& page, const Mask& /*open*/, Column<float>& out) { score.add_logarithm(page, out); };
  }
  const PairSources by_levels{{SlowdownSource::kLevels}, {SlowdownSource::kLevels}};
  return [model = std::make_shared<SlowdownModel>(question, by_levels)](const NodePage& page, const Mask& open,
                                                                        Column<float>& out) {
    model->find_pair_harm(page, open, out);
    for (float& harm : out) harm = std::log1p(harm);
  };
}

class InterferenceLimit final : public Filter {
 public:
  explicit InterferenceLimit(Options& options)
      : paper_(options.choice("mode", {"contention", "paper"}) == "paper"),
        max_score_(options.number("max_score", {.fallback = 0, .min = 1})) {}

  [[nodiscard]] Filtering prepare(const Question& question) const override {
    if (max_score_ == 0) return {};
    const PageFunction score = log_score(question, paper_);
    const auto miss = [score, limit = static_cast<float>(std::log(max_score_))](const NodePage& page, const Mask& open,
                                                                                Column<float>& out) {
      score(page, open, out);
      for (float& value : out) value -= limit + kScoreRounding;
    };
    const auto reason = [this, score, &question](const Node& node) {
      const NodePage& page = question.fleet.page_of(node.id);
      Column<float> scores{};
      score(page, page.present(), scores);
      return fmt::format("would have an interference score of {:.4g}, above the maximum of {:.4g}",
                         std::exp(static_cast<double>(scores[node.id % kPageRows])), max_score_);
    };
    return {miss, reason};
  }

  [[nodiscard]] Keeps keeps() const override { return Keeps::kNewcomersOut; }

 private:
  bool paper_;
  double max_score_;
};

const Registration<InterferenceLimit> kRegistration{"interference",
                                                    "Keeps nodes whose interference score stays within max_score."};

}  // namespace
}  // namespace berth
