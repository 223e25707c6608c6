#include "models/qoe/contest.h"

#include "base/error.h"
#include "base/text.h"

namespace berth::qoe {
namespace {

// A fold learns from everything before one of these positions, and is tested up to the next.
constexpr std::array kFoldEdges{0.35, 0.5, 0.65, 0.8, 1.0};
// Folds are thinned to about this much, which bounds the search. The final fit has every row.
constexpr std::size_t kMostFoldValues = 600'000;
constexpr std::size_t kMostFoldRows = 20'000;
constexpr std::size_t kMostTestRows = 4'000;
constexpr std::size_t kLeastLstmSamples = 300;

// Validation is noisy. A change of recipe must cut the error to this share, and one model must do so against a blend.
constexpr double kWorthAChange = 0.98;
constexpr double kWorthGoingAlone = 0.93;
// The LSTM has one fold, on which it also chose when to stop, so its error flatters it.
constexpr double kLstmWorthGoingAlone = 0.85;
constexpr float kLstmShare = 1.0F / 3;

struct Fold {
  Samples earlier;
  Samples later;
};

struct Entry {
  Verdict verdict;
  std::vector<std::vector<float>> predictions;  // For the latest folds: all of them, or with an LSTM only one.
  double mean_error = 0;                        // Over those folds.
};

class Contest {
 public:
  Contest(const Dataset& data, const Training& training) : data_(data), training_(training) {
    const std::size_t most = std::min(kMostFoldRows, kMostFoldValues / data.usual.size());
    for (std::size_t at = 0; at + 1 < kFoldEdges.size(); ++at) {
      folds_.push_back(
          {data.between(0, kFoldEdges[at], most), data.between(kFoldEdges[at], kFoldEdges[at + 1], kMostTestRows)});
    }
    sets_ = feature_sets(data, folds_.back().earlier);
    for (const FeatureSet& set : std::span(sets_).subspan(1)) {
      std::vector<std::string> names;
      for (const std::size_t column : set.columns) names.push_back(quote(data.series.metrics[column]));
      training.progress(fmt::format("{} selects {}", set.name, join(names)));
    }
  }

  [[nodiscard]] Verdict run() const {
    const std::string method = lower(training_.method);
    if (method == "trees") return search(Method::kTrees).verdict;
    const Entry ridge = search(Method::kRidge);
    if (method == "ridge") return ridge.verdict;
    // Ridge is cheap, and finds the features and the scale for the LSTM, which is too slow to search with.
    if (method == "lstm") return try_lstm(ridge.verdict.recipes.front()).verdict;
    const Entry trees = search(Method::kTrees);
    const Entry& single = trees.mean_error < ridge.mean_error ? trees : ridge;
    const Entry both = blend(ridge, trees, 0.5F);
    const bool may_go_alone = method != "blend";
    const Entry& leader = may_go_alone && single.mean_error < kWorthGoingAlone * both.mean_error ? single : both;
    if (data_.samples.size() < kLeastLstmSamples) {
      training_.progress(fmt::format("lstm: not tried on fewer than {} rows", kLeastLstmSamples));
      return leader.verdict;
    }
    const Entry lstm = try_lstm(single.verdict.recipes.front());
    const Entry all = blend(leader, lstm, kLstmShare);
    const Verdict& best = all.verdict.error < kWorthAChange * leader.verdict.error ? all.verdict : leader.verdict;
    return may_go_alone && lstm.verdict.error < kLstmWorthGoingAlone * best.error ? lstm.verdict : best;
  }

 private:
  [[nodiscard]] Entry score(Verdict verdict, std::vector<std::vector<float>> predictions) const {
    const auto folds = std::span(folds_).last(predictions.size());
    double sum = 0;
    for (std::size_t at = 0; at < folds.size(); ++at) {
      verdict.error = root_mean_square_error(predictions[at], folds[at].later);
      sum += verdict.error;
    }
    return {std::move(verdict), std::move(predictions), sum / static_cast<double>(folds.size())};
  }

  void report(const Entry& entry) const {
    const std::size_t folds = entry.predictions.size();
    training_.progress(fmt::format("{}: validation RMSE {:.4g}{}", describe(entry.verdict), entry.verdict.error,
                                   folds > 1 ? fmt::format(" ({:.4g} over {} folds)", entry.mean_error, folds) : ""));
  }

  [[nodiscard]] Entry validate(const Recipe& recipe) const {
    std::vector<std::vector<float>> predictions;
    for (const Fold& fold : folds_) {
      predictions.push_back(predict_samples(fit_member(data_, fold.earlier, recipe), data_, fold.later));
    }
    Entry entry = score({{recipe}, {1}}, std::move(predictions));
    training_.progress(fmt::format("  {}, features: {}, {}, {}{}: {:.4g}", name_of(recipe.method), recipe.features.name,
                                   recipe.has_history ? "window" : "latest row",
                                   recipe.method == Method::kRidge ? fmt::format("penalty {}", recipe.penalty)
                                                                   : fmt::format("depth {}", recipe.depth),
                                   recipe.is_logarithmic ? ", logarithm" : "", entry.mean_error));
    return entry;
  }

  // Changes one thing at a time, and keeps what helps.
  [[nodiscard]] Entry search(Method method) const {
    Entry best = validate({method, sets_.front()});
    const auto attempt = [&](auto setting, const auto& value) {
      Recipe recipe = best.verdict.recipes.front();
      recipe.*setting = value;
      Entry entry = validate(recipe);
      if (entry.mean_error < kWorthAChange * best.mean_error) best = std::move(entry);
    };
    for (const FeatureSet& set : std::span(sets_).subspan(1)) attempt(&Recipe::features, set);
    if (TargetScale::has_heavy_tail(targets_of(data_.samples))) attempt(&Recipe::is_logarithmic, true);
    attempt(&Recipe::has_history, false);
    if (method == Method::kRidge) {
      for (const double penalty : {0.3, 0.001}) attempt(&Recipe::penalty, penalty);
    } else {
      for (const int depth : {2, 6}) attempt(&Recipe::depth, depth);
    }
    report(best);
    return best;
  }

  [[nodiscard]] Entry try_lstm(Recipe recipe) const {
    recipe.method = Method::kLstm;
    const Samples earlier = data_.between(0, kFoldEdges[kFoldEdges.size() - 2]);
    const Samples& later = folds_.back().later;
    const Member member = fit_lstm_with_early_stopping(data_, earlier, later, recipe, training_);
    recipe.batches = recipe.batches * data_.samples.size() / earlier.size();  // As many epochs in the final fit.
    Entry entry = score({{recipe}, {1}}, {predict_samples(member, data_, later)});
    report(entry);
    return entry;
  }

  // `share` is that of `second`, which has no more folds than `first`.
  [[nodiscard]] Entry blend(const Entry& first, const Entry& second, float share) const {
    Verdict verdict = first.verdict;
    for (float& weight : verdict.weights) weight *= 1 - share;
    verdict.recipes.push_back(second.verdict.recipes.front());
    verdict.weights.push_back(share);
    auto predictions = second.predictions;
    const auto others = std::span(first.predictions).last(predictions.size());
    for (std::size_t fold = 0; fold < predictions.size(); ++fold) {
      for (std::size_t at = 0; at < predictions[fold].size(); ++at) {
        predictions[fold][at] = std::lerp(others[fold][at], predictions[fold][at], share);
      }
    }
    Entry entry = score(std::move(verdict), std::move(predictions));
    report(entry);
    return entry;
  }

  const Dataset& data_;
  const Training& training_;
  std::vector<Fold> folds_;
  std::vector<FeatureSet> sets_;
};

}  // namespace

Verdict hold_contest(const Dataset& data, const Training& training) { return Contest(data, training).run(); }

std::string describe(const Verdict& verdict) {
  if (verdict.recipes.size() == 1) return std::string(name_of(verdict.recipes.front().method));
  std::vector<std::string> terms;
  for (std::size_t at = 0; at < verdict.recipes.size(); ++at) {
    terms.push_back(fmt::format("{:.2g} {}", verdict.weights[at], name_of(verdict.recipes[at].method)));
  }
  return "blend of " + join(terms, " + ");
}

}  // namespace berth::qoe
