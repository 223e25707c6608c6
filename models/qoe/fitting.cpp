#include "models/qoe/fitting.h"

#include <numeric>

#include "base/error.h"

namespace berth::qoe {
namespace {

// The LSTM sees each window at most kMostEpochs times, and in all at most kSpareWindows more than there are.
constexpr std::size_t kMostEpochs = 24;
constexpr std::size_t kSpareWindows = 16'000;
constexpr std::size_t kLstmRounds = 12;
constexpr std::size_t kPatienceRounds = 4;
constexpr std::size_t kSamplesForGain = 2'000;

// A member with its scales but nothing learned, and the samples' summaries row by row.
struct Draft {
  Member member;
  std::vector<float> summaries;
};

Draft draft_member(const Dataset& data, const Samples& samples, const Recipe& recipe) {
  Draft draft{{.method = recipe.method,
               .columns = recipe.features.columns,
               .has_history = recipe.has_history && recipe.method != Method::kLstm,
               .target = TargetScale::fit(targets_of(samples), recipe.is_logarithmic)}};
  for (const Sample& sample : samples) {
    const auto summary = draft.member.summary(data.window(sample));
    draft.summaries.insert(draft.summaries.end(), summary.begin(), summary.end());
  }
  const std::size_t width = draft.member.summary_width();
  std::vector<float> column(samples.size());
  for (std::size_t at = 0; at < width && recipe.method != Method::kTrees; ++at) {
    for (std::size_t row = 0; row < samples.size(); ++row) column[row] = draft.summaries[(row * width) + at];
    draft.member.scales.push_back(Scale::fit(column));
  }
  return draft;
}

LinearFit learn_ridge(const Draft& draft, const Samples& samples, double penalty) {
  const std::size_t width = draft.member.summary_width();
  std::vector<std::vector<double>> rows(samples.size());
  std::vector<Example> examples;
  for (std::size_t row = 0; row < samples.size(); ++row) {
    rows[row] = draft.member.scaled(std::span(draft.summaries).subspan(row * width, width));
    examples.push_back({rows[row], draft.member.target.apply(samples[row].target)});
  }
  return fit_ridge(examples, std::array{penalty * static_cast<double>(samples.size())}).front();
}

BoostedTrees learn_trees(const Draft& draft, const Samples& samples, int depth) {
  std::vector<float> targets = targets_of(samples);
  for (float& target : targets) target = draft.member.target.apply(target);
  const double least_leaf_rows = std::clamp(static_cast<double>(samples.size()) / 50, 2.0, 20.0);
  // Neighbouring rows and a metric's means are much alike, so each tree gets few of either.
  const double column_share = std::clamp(6 / static_cast<double>(draft.member.summary_width()), 0.3, 1.0);
  return BoostedTrees::train(
      draft.summaries, targets,
      {.depth = depth, .least_leaf_rows = least_leaf_rows, .row_share = 0.5, .column_share = column_share});
}

// The trainer refers to all three arguments.
LstmTrainer lstm_trainer(const Member& member, const Dataset& data, const Samples& samples) {
  return {{.inputs = member.columns.size()}, samples.size(), [&](std::size_t index) {
            return LstmExample{member.sequence(data.window(samples[index])),
                               member.target.apply(samples[index].target)};
          }};
}

void calibrate_gain(Member& member, const Dataset& data, const Samples& samples) {
  if (!member.target.is_logarithmic) return;
  member.target.gain = 1;
  double observed = 0;
  double predicted = 0;
  for (std::size_t at = 0; at < samples.size(); at += 1 + (samples.size() / kSamplesForGain)) {
    observed += samples[at].target;
    predicted += member.predict(data.window(samples[at]));
  }
  member.target.gain = static_cast<float>(std::clamp(observed / predicted, 0.5, 2.0));
}

}  // namespace

Member fit_member(const Dataset& data, const Samples& samples, const Recipe& recipe) {
  Draft draft = draft_member(data, samples, recipe);
  Member& member = draft.member;
  if (recipe.method == Method::kRidge) member.ridge = learn_ridge(draft, samples, recipe.penalty);
  if (recipe.method == Method::kTrees) member.trees = learn_trees(draft, samples, recipe.depth);
  if (recipe.method == Method::kLstm) {
    LstmTrainer trainer = lstm_trainer(member, data, samples);
    trainer.train(recipe.batches);
    member.lstm = trainer.network();
  }
  calibrate_gain(member, data, samples);
  return member;
}

Member fit_lstm_with_early_stopping(const Dataset& data, const Samples& samples, const Samples& held_out,
                                    Recipe& recipe, const Training& training) {
  Member member = draft_member(data, samples, recipe).member;
  LstmTrainer trainer = lstm_trainer(member, data, samples);
  const std::size_t windows = std::min(kMostEpochs * samples.size(), kSpareWindows + samples.size());
  const std::size_t batches = 1 + (windows / LstmTrainer::kBatch / kLstmRounds);
  Member best;
  double least_error = INFINITY;
  for (std::size_t round = 1, best_round = 0; round <= std::min(kLstmRounds, best_round + kPatienceRounds); ++round) {
    trainer.train(batches);
    member.lstm = trainer.network();
    calibrate_gain(member, data, samples);
    const double error = root_mean_square_error(predict_samples(member, data, held_out), held_out);
    training.progress(fmt::format("  lstm, round {} of at most {}: {:.4g}", round, kLstmRounds, error));
    if (error >= least_error) continue;
    least_error = error;
    best = member;
    best_round = round;
    recipe.batches = round * batches;
  }
  return best;
}

std::vector<float> predict_samples(const Member& member, const Dataset& data, const Samples& samples) {
  std::vector<float> predictions;
  for (const Sample& sample : samples) predictions.push_back(member.predict(data.window(sample)));
  return predictions;
}

double root_mean_square_error(std::span<const float> predictions, const Samples& samples) {
  double sum = 0;
  for (std::size_t at = 0; at < samples.size(); ++at) sum += std::pow(predictions[at] - samples[at].target, 2);
  return std::sqrt(sum / static_cast<double>(samples.size()));
}

}  // namespace berth::qoe
