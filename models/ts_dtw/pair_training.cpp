#include "models/ts_dtw/pair_training.h"

#include <random>

#include "base/error.h"

namespace berth {
namespace {

constexpr std::size_t kLeastTrainingClasses = 3;
constexpr std::size_t kMostTrainingPairs = 4096;
constexpr std::size_t kValidationFolds = 16;
constexpr std::size_t kTuningFolds = 5;
constexpr std::array<double, 8> kPenalties{0.3, 1, 3, 10, 30, 100, 300, 3000};

struct PairRow {
  std::size_t sufferer = 0;
  std::size_t neighbour = 0;
  std::vector<double> features;
  double slowdown = 1;
};
using PairRows = std::vector<const PairRow*>;

// Calls `visit(kept, left_out)` for each fold of classes that leaves pairs on both sides.
void leave_classes_out(const PairRows& rows, std::size_t folds, const auto& visit) {
  for (std::size_t fold = 0; fold < folds; ++fold) {
    PairRows kept;
    PairRows left_out;
    for (const PairRow* row : rows)
      (row->sufferer % folds == fold || row->neighbour % folds == fold ? left_out : kept).push_back(row);
    if (!kept.empty() && !left_out.empty()) visit(kept, left_out);
  }
}

std::vector<LinearFit> fit_rows(const PairRows& rows, std::span<const double> penalties) {
  std::vector<Example> examples;
  for (const PairRow* row : rows) examples.push_back({row->features, std::log(row->slowdown)});
  return fit_ridge(examples, penalties);
}

// The penalty is chosen on these rows alone, so that rows held back for validation have no say in it.
LinearFit tuned_fit(const PairRows& rows) {
  std::array<double, kPenalties.size()> errors{};
  leave_classes_out(rows, kTuningFolds, [&](const PairRows& kept, const PairRows& left_out) {
    const auto fits = fit_rows(kept, kPenalties);
    for (std::size_t at = 0; at < fits.size(); ++at) {
      for (const PairRow* row : left_out) errors[at] += std::abs(fits[at].at(row->features) - std::log(row->slowdown));
    }
  });
  return fit_rows(rows, std::span(kPenalties).subspan(std::ranges::min_element(errors) - errors.begin(), 1)).front();
}

std::pair<double, double> slowdown_range(const PairRows& rows) {
  const auto [least, most] = std::ranges::minmax(rows, {}, &PairRow::slowdown);
  return {least->slowdown, most->slowdown};
}

void validate(const PairRows& rows, TrainedPairModel& trained) {
  double count = 0;
  double log_squares = 0;
  leave_classes_out(rows, kValidationFolds, [&](const PairRows& kept, const PairRows& left_out) {
    const LinearFit fit = tuned_fit(kept);
    const auto [least, most] = slowdown_range(kept);
    double average = 0;
    for (const PairRow* row : kept) average += row->slowdown / kept.size();
    for (const PairRow* row : left_out) {
      const double predicted = std::clamp(std::exp(fit.at(row->features)), least, most);
      trained.error += std::abs(predicted - row->slowdown);
      trained.error_of_average += std::abs(average - row->slowdown);
      log_squares += std::pow(std::log(predicted / row->slowdown), 2);
      ++count;
    }
  });
  if (count == 0) invalid("too few pairs are measured to leave a class out");
  trained.error /= count;
  trained.error_of_average /= count;
  trained.model.uncertainty = std::sqrt(log_squares / count);
}

}  // namespace

TrainedPairModel train_pair_model(const SoloProfiles& profiles, std::span<const MeasuredPair> pairs, bool with_dtw) {
  TrainedPairModel trained;
  PairModel& model = trained.model;
  model.profiles = profiles;
  model.scale = scale_of(profiles);
  model.with_dtw = with_dtw;

  std::vector<MeasuredPair> sample;
  std::ranges::sample(pairs, std::back_inserter(sample), kMostTrainingPairs, std::mt19937(1));
  std::map<std::string, std::size_t> numbers;
  for (const auto& pair : sample) numbers.insert({{pair.sufferer, 0}, {pair.neighbour, 0}});
  if (numbers.size() < kLeastTrainingClasses) {
    invalid("{} classes have both a solo profile and a measured pair; at least {} must", numbers.size(),
            kLeastTrainingClasses);
  }
  if (model.scale.counters().empty()) invalid("no counter varies between the profiles");
  std::vector<ScaledSketch> scaled;
  for (auto& [name, number] : numbers) {
    number = scaled.size();
    scaled.push_back(model.scale.apply(profiles.at(name)));
  }
  std::vector<PairRow> table;
  for (const auto& pair : sample) {
    const std::size_t sufferer = numbers[pair.sufferer];
    const std::size_t neighbour = numbers[pair.neighbour];
    table.push_back({sufferer, neighbour, pair_features(scaled[sufferer], scaled[neighbour], with_dtw), pair.slowdown});
  }
  PairRows rows;
  for (const auto& row : table) rows.push_back(&row);

  validate(rows, trained);
  model.fit = tuned_fit(rows);
  std::tie(model.least, model.most) = slowdown_range(rows);
  return trained;
}

}  // namespace berth
