#include "models/matrix/pair_regression.h"

#include <algorithm>
#include <cmath>

namespace berth {
namespace {

// Weak priors, each worth kHunchWeight samples or pairs.
constexpr double kNoiseHunch = 0.08;
constexpr double kSpreadHunch = 0.4;
constexpr double kHunchWeight = 8;
constexpr double kLevelVariance = 1;
constexpr double kClassVariance = 0.3;
constexpr double kLeastNoise = 0.01;
constexpr double kMostNoise = 0.3;
constexpr double kLeastTypicalExcess = 0.02;
constexpr double kLeastFactor = 0.01;
// So many samples may outvote the prior, however far from it they are.
constexpr double kQuorum = 2.5;
constexpr double kLoosening = 1e-3;
constexpr int kPriorRounds = 6;
constexpr int kConvexRounds = 6;
constexpr int kStudentRounds = 6;
constexpr int kSweepsPerRound = 4;

double squared(double x) { return x * x; }

// The weight that turns least squares into Student's t with 4 degrees of freedom, given a squared z-score.
double student_weight(double z2) { return 5 / (4 + z2); }

struct Weighted {
  double value = 0;
  double weight = 1;
};

double median_of(std::vector<Weighted> values) {
  std::ranges::sort(values, {}, &Weighted::value);
  double half = 0;
  for (const Weighted& each : values) half += each.weight / 2;
  for (const Weighted& each : values) {
    half -= each.weight;
    if (half <= 0) return each.value;
  }
  return values.back().value;
}

// What noise is a share of. Taking the larger keeps a wild sample, high or low, from claiming to be precise.
double magnitude_of(double slowdown, double residual) { return std::max(slowdown, slowdown - residual); }

}  // namespace

PairRegression::PairRegression(std::size_t classes, Guesses guesses)
    : classes_(classes),
      guesses_(std::move(guesses)),
      pair_at_(classes * classes, -1),
      sensitivity_(classes, 1),
      pressure_(classes, 1),
      noise_(kNoiseHunch),
      spread_(kSpreadHunch) {}

void PairRegression::add_sample(std::size_t row, double slowdown, double weight) {
  samples_.push_back({.row = row, .slowdown = slowdown, .weight = weight, .first_term = terms_.size()});
}

void PairRegression::add_term(std::size_t column, double amount) {
  Sample& sample = samples_.back();
  std::int32_t& at = pair_at_[(sample.row * classes_) + column];
  if (at < 0) {
    at = static_cast<std::int32_t>(pairs_.size());
    pairs_.push_back({.row = sample.row, .column = column, .guess = guesses_(sample.row, column)});
  }
  const Term term{static_cast<std::size_t>(at), samples_.size() - 1, amount};
  terms_.push_back(term);
  ++sample.term_count;
  pairs_[term.pair].terms.push_back(term);
  pairs_[term.pair].seen += sample.weight;
}

std::span<const PairRegression::Term> PairRegression::terms_of(const Sample& sample) const {
  return std::span(terms_).subspan(sample.first_term, sample.term_count);
}

double PairRegression::prior_of(const PairGuess& guess, std::size_t row, std::size_t column) const {
  return guess.excess.value_or(typical_) * (guess.measured ? 1 : level_[0] * sensitivity_[row] * pressure_[column]);
}

// Pairs that hurt more also differ more, and one that was measured strays less.
double PairRegression::unit_of(const PairGuess& guess, double prior) const {
  return (std::abs(prior) + (typical_ / 2)) * (guess.measured ? 0.5 : 1);
}

void PairRegression::find_typical_excess() {
  // A few modest values, so that a first sample that is wild does not set the scale.
  std::vector<Weighted> each{{0.1, 1}, {0.3, 1}};
  for (const Sample& sample : samples_) {
    double amount = 0;
    for (const Term& term : terms_of(sample)) amount += term.amount;
    each.push_back({(sample.slowdown - 1) / amount, sample.weight});
  }
  typical_ = std::max(median_of(std::move(each)), kLeastTypicalExcess);
}

void PairRegression::update_priors() {
  for (Pair& pair : pairs_) {
    pair.prior = prior_of(pair.guess, pair.row, pair.column);
    pair.prior_variance = squared(spread_ * unit_of(pair.guess, pair.prior));
  }
}

// One Gauss-Newton step for every value of a factor; `owner` picks a pair's value, or is null for the level.
void PairRegression::fit_factor(std::vector<double>& factor, double variance, std::size_t Pair::* owner) {
  std::vector<double> precision(factor.size(), 1 / variance);
  std::vector<double> pull(factor.size());
  for (const Sample& sample : samples_) {
    double residual = sample.slowdown - 1;
    double scalable = 0;
    double own = 0;
    double repeated = 0;  // A pair's own part does not average out over its samples.
    for (const Term& term : terms_of(sample)) {
      const Pair& pair = pairs_[term.pair];
      residual -= term.amount * pair.prior;
      scalable += pair.guess.measured ? 0 : term.amount * pair.prior;
      own += squared(term.amount) * pair.prior_variance;
      repeated += squared(term.amount) * pair.prior_variance * std::max(pair.seen, 1.0);
    }
    const double noise = squared(noise_ * (sample.slowdown - residual));
    const double weight = sample.weight * student_weight(squared(residual) / (noise + own)) / (noise + repeated);
    for (const Term& term : terms_of(sample)) {
      const Pair& pair = pairs_[term.pair];
      if (pair.guess.measured) continue;
      const std::size_t at = owner != nullptr ? pair.*owner : 0;
      const double slope = term.amount * pair.prior / factor[at];
      // The whole sample's slope, so that values which move together do not overshoot.
      precision[at] += weight * std::abs(slope) * std::max(std::abs(scalable) / factor[at], std::abs(slope));
      pull[at] += weight * slope * residual;
    }
  }
  for (std::size_t at = 0; at < factor.size(); ++at) {
    const double step = (pull[at] + ((1 - factor[at]) / variance)) / precision[at];
    factor[at] = std::max({factor[at] + step, factor[at] / 3, kLeastFactor});
  }
  update_priors();
}

void PairRegression::weigh_samples(bool convex) {
  for (Sample& sample : samples_) {
    sample.residual = sample.slowdown - 1;
    for (const Term& term : terms_of(sample)) sample.residual -= term.amount * pairs_[term.pair].excess;
    const double variance = squared(noise_ * magnitude_of(sample.slowdown, sample.residual));
    // Measured against the smaller of the two, a sample ten times too large is as wild as one ten times too small.
    const double smaller = std::max(std::min(sample.slowdown, sample.slowdown - sample.residual), 0.1);
    sample.trust = convex ? 1 / std::sqrt(1 + (squared(sample.residual) / variance))
                          : student_weight(squared(sample.residual / (noise_ * smaller)));
    sample.precision = sample.weight * sample.trust / variance;
  }
}

// Coordinate descent on each row's ridge regression.
void PairRegression::solve_pairs(bool loose) {
  for (int sweep = 0; sweep < kSweepsPerRound; ++sweep) {
    for (Pair& pair : pairs_) {
      const double strayed = pair.excess - pair.prior;
      double precision = 1 / pair.prior_variance;
      if (pair.seen > kQuorum) precision *= (loose ? kLoosening : 1) * student_weight(squared(strayed) * precision);
      double pull = -precision * strayed;
      for (const Term& term : pair.terms) {
        const Sample& sample = samples_[term.sample];
        precision += sample.precision * squared(term.amount);
        pull += sample.precision * term.amount * sample.residual;
      }
      const double step = pull / precision;
      pair.excess += step;
      for (const Term& term : pair.terms) samples_[term.sample].residual -= term.amount * step;
    }
  }
}

// To one pair, doubt about the others in a sample is more noise.
void PairRegression::update_variances() {
  std::vector<double> doubt(samples_.size());
  for (const Term& term : terms_) doubt[term.sample] += squared(term.amount) * pairs_[term.pair].variance;
  for (Pair& pair : pairs_) {
    double precision = 1 / pair.prior_variance;
    pair.support = 0;
    for (const Term& term : pair.terms) {
      const Sample& sample = samples_[term.sample];
      const double others = std::max(doubt[term.sample] - (squared(term.amount) * pair.variance), 0.0);
      precision += squared(term.amount) * sample.precision / (1 + (others * sample.precision));
      pair.support += sample.weight * std::min(sample.trust, 1.0);
    }
    pair.variance = 1 / precision;
  }
}

void PairRegression::update_scales() {
  double fitted = 0;  // Degrees of freedom that the pairs took from the residuals.
  double strays = kHunchWeight * squared(kSpreadHunch);
  for (const Pair& pair : pairs_) {
    const double share = std::max(1 - (pair.variance / pair.prior_variance), 0.0);
    const double z2 = squared(pair.excess - pair.prior) / pair.prior_variance;
    fitted += share;
    strays += student_weight(z2) * z2 * squared(spread_);
  }
  spread_ = std::sqrt(strays / (kHunchWeight + fitted));

  std::vector<Weighted> errors;
  double count = 0;
  for (const Sample& sample : samples_) {
    errors.push_back({std::abs(sample.residual) / sample.slowdown, sample.weight});
    count += sample.weight;
  }
  const double deviation = 1.4826 * median_of(std::move(errors));  // That of a normal with this median size.
  const double squares = (kHunchWeight * squared(kNoiseHunch)) + (count * squared(deviation));
  noise_ = std::clamp(std::sqrt(squares / (kHunchWeight + std::max(count - fitted, 0.0))), kLeastNoise, kMostNoise);
  update_priors();
}

void PairRegression::fit() {
  find_typical_excess();
  if (samples_.empty()) return;
  update_priors();
  for (int round = 0; round < kPriorRounds; ++round) {
    fit_factor(level_, kLevelVariance, nullptr);
    fit_factor(sensitivity_, kClassVariance, &Pair::row);
    fit_factor(pressure_, kClassVariance, &Pair::column);
  }
  for (Pair& pair : pairs_) {
    pair.excess = pair.prior;
    pair.variance = pair.prior_variance;
  }
  // Student's t has a peak at every cluster of samples. A convex loss first finds the one with the majority.
  for (int round = 0; round < kConvexRounds; ++round) {
    weigh_samples(true);
    solve_pairs(true);
  }
  for (int round = 0; round < kStudentRounds; ++round) {
    weigh_samples(false);
    solve_pairs(false);
    update_variances();
    if (round > 0 && round + 1 < kStudentRounds) update_scales();
  }
}

PairBelief PairRegression::belief(std::size_t row, std::size_t column) const {
  if (const std::int32_t at = pair_at_[(row * classes_) + column]; at >= 0) {
    const Pair& pair = pairs_[static_cast<std::size_t>(at)];
    return {pair.excess, std::sqrt(pair.variance), pair.support};
  }
  const PairGuess guess = guesses_(row, column);
  const double prior = prior_of(guess, row, column);
  return {prior, spread_ * unit_of(guess, prior), 0};
}

}  // namespace berth
