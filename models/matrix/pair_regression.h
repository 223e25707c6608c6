// The statistics behind the learner: a robust regression of slowdowns on the pairs that caused them.
//
//   slowdown = (1 + sum over neighbours of amount * excess[row][column]) * noise
//   excess[row][column] = guess[row][column] * level * sensitivity[row] * pressure[column] + the pair's own part
//
// The noise and the pairs' own parts are Student's t, and their scales are estimated too.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

namespace berth {

struct PairGuess {
  std::optional<double> excess;  // Nothing stands for the samples' typical excess.
  bool measured = false;         // Then what other pairs do says nothing about it.
};

struct PairBelief {
  double excess = 0;
  double deviation = 0;
  double support = 0;  // Samples of the pair, discounted for age and for disagreeing.
};

// Add samples, fit once, then read beliefs.
class PairRegression {
 public:
  using Guesses = std::function<PairGuess(std::size_t row, std::size_t column)>;

  PairRegression(std::size_t classes, Guesses guesses);

  void add_sample(std::size_t row, double slowdown, double weight);
  // To the last sample, once for each column.
  void add_term(std::size_t column, double amount);
  void fit();
  [[nodiscard]] PairBelief belief(std::size_t row, std::size_t column) const;

 private:
  struct Sample {
    std::size_t row = 0;
    double slowdown = 1;
    double weight = 1;
    std::size_t first_term = 0;
    std::size_t term_count = 0;
    double residual = 0;
    double trust = 1;  // Near 0 for an outlier.
    double precision = 0;
  };
  struct Term {
    std::size_t pair = 0;
    std::size_t sample = 0;
    double amount = 1;
  };
  struct Pair {
    std::size_t row = 0;
    std::size_t column = 0;
    PairGuess guess;
    double prior = 0;
    double prior_variance = 0;
    double excess = 0;
    double variance = 0;
    double seen = 0;
    double support = 0;
    std::vector<Term> terms;
  };

  [[nodiscard]] std::span<const Term> terms_of(const Sample& sample) const;
  [[nodiscard]] double prior_of(const PairGuess& guess, std::size_t row, std::size_t column) const;
  [[nodiscard]] double unit_of(const PairGuess& guess, double prior) const;
  void find_typical_excess();
  void update_priors();
  void fit_factor(std::vector<double>& factor, double variance, std::size_t Pair::* owner);
  void weigh_samples(bool convex);
  void solve_pairs(bool loose);
  void update_variances();
  void update_scales();

  std::size_t classes_;
  Guesses guesses_;
  std::vector<Sample> samples_;
  std::vector<Term> terms_;
  std::vector<Pair> pairs_;
  std::vector<std::int32_t> pair_at_;  // By cell; -1 if no sample has it.
  std::vector<double> level_{1.0};
  std::vector<double> sensitivity_;
  std::vector<double> pressure_;
  double typical_ = 0;
  double noise_;   // As a share of the slowdown.
  double spread_;  // Of a pair's own part, as a share of its unit.
};

}  // namespace berth
