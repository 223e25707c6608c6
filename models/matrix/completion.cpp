// Bayesian matrix factorisation by Gibbs sampling (after Salakhutdinov and Mnih, 2008). On a standardised scale,
//
//   cell[a][b] = level + sensitivity[a] + pressure[b] + synergy * sensitivity[a] * pressure[b]
//                + sum over factors of row[a] * column[b] + self * (a == b) + Student-t noise.
//
// All variances and correlations are sampled too, so the given cells decide how much structure to believe. No one scale
// suits every matrix, so the fits on several are averaged.
#include "models/matrix/completion.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>
#include <utility>

#include "base/error.h"

namespace berth {
namespace {

constexpr int kFactors = 4;
// Each fit models asinh(log slowdown / knee): linear below the knee, logarithmic above. In typical log slowdowns.
constexpr std::array kKnees{1.0, 4.0, 16.0};
// Weak priors, in units of the cells' variance.
constexpr double kEffectVariance = 0.3;
constexpr double kFactorVariance = 0.1;
constexpr double kNoiseVariance = 0.03;
constexpr double kPriorWeight = 4;
constexpr double kSynergyVariance = 0.05;
// Limits on time: sweeps times cells is about kCellSweeps.
constexpr std::size_t kMostCells = 50'000;
constexpr double kCellSweeps = 70'000;
constexpr int kFewestSweeps = 36;
constexpr int kMostSweeps = 500;
// The uncertainty with no cell measured. Divided by their number, it is the least that an estimate claims.
constexpr float kBlindUncertainty = 0.5F;

struct Cell {
  std::uint32_t row;
  std::uint32_t column;
  double residual;  // The value, less what the model explains so far.
  double precision = 1;
};

struct Normal {
  double mean = 0;
  double variance = 1;
};

// Sums from which each cell's mean and variance follow.
struct Moments {
  explicit Moments(std::size_t cells) : sum(cells), squares(cells) {}
  void add(std::size_t cell, Normal draw) {
    sum[cell] += draw.mean;
    squares[cell] += draw.mean * draw.mean + draw.variance;
  }
  [[nodiscard]] Normal at(std::size_t cell) const {
    const double mean = sum[cell] / draws;
    return {mean, std::max(squares[cell] / draws - mean * mean, 0.0)};
  }

  std::vector<double> sum;
  std::vector<double> squares;
  int draws = 0;
};

// Two numbers a class, as victim (side 0) and as neighbour (side 1), which may be correlated.
struct Trait {
  Trait(std::size_t classes, double prior)
      : value{std::vector<double>(classes), std::vector<double>(classes)}, variance{prior, prior} {}
  [[nodiscard]] Normal given_other_side(int side, std::size_t kind) const {
    const double slope = covariance / variance[1 - side];
    return {slope * value[1 - side][kind], variance[side] - slope * covariance};
  }

  std::array<std::vector<double>, 2> value;
  std::array<double, 2> variance;
  double covariance = 0;
};

class GibbsChain {
 public:
  GibbsChain(std::size_t classes, std::vector<Cell> cells)
      : classes_(classes),
        cells_(std::move(cells)),
        effects_(classes, kEffectVariance),
        factors_(kFactors, Trait(classes, kFactorVariance)) {}

  void sweep() {
    draw_scalar(level_, {}, [](const Cell&) { return 1.0; });
    draw_trait(effects_, kEffectVariance, [&](double other) { return 1 + synergy_ * other; });
    draw_scalar(synergy_, {0, kSynergyVariance},
                [&](const Cell& cell) { return effects_.value[0][cell.row] * effects_.value[1][cell.column]; });
    draw_scalar(self_, {0, kEffectVariance}, [](const Cell& cell) { return cell.row == cell.column ? 1.0 : 0.0; });
    for (Trait& factor : factors_) draw_trait(factor, kFactorVariance, [](double other) { return other; });
    draw_noise();
  }

  void predict(Moments& moments) const {
    for (std::size_t a = 0; a < classes_; ++a) {
      const double sensitivity = effects_.value[0][a];
      for (std::size_t b = 0; b < classes_; ++b) {
        double mean = level_ + sensitivity + (1 + synergy_ * sensitivity) * effects_.value[1][b] + (a == b ? self_ : 0);
        for (const Trait& factor : factors_) mean += factor.value[0][a] * factor.value[1][b];
        moments.add(a * classes_ + b, {mean, 3 * noise_});  // Student's t with 3 degrees has thrice its scale's square.
      }
    }
    ++moments.draws;
  }

 private:
  double chi_squared(double degrees) { return std::chi_squared_distribution<double>(degrees)(random_); }

  // Redraws coefficients on which cells depend linearly: a cell holds slope(cell) * values[owner(cell)].
  void draw_linear(std::span<double> values, auto prior, auto owner, auto slope) {
    evidence_.assign(values.size(), {});
    for (const Cell& cell : cells_) {
      const double x = slope(cell);
      evidence_[owner(cell)].precision += cell.precision * x * x;
      evidence_[owner(cell)].pull += cell.precision * x * cell.residual;
    }
    for (std::size_t i = 0; i < values.size(); ++i) {
      const Normal before = prior(i);
      const double variance = 1 / (evidence_[i].precision + 1 / before.variance);
      const double pull = evidence_[i].pull + (before.mean - values[i]) / before.variance;
      evidence_[i].step = variance * pull + std::sqrt(variance) * normal_(random_);
      values[i] += evidence_[i].step;
    }
    for (Cell& cell : cells_) cell.residual -= slope(cell) * evidence_[owner(cell)].step;
  }

  void draw_scalar(double& value, Normal prior, auto slope) {
    draw_linear({&value, 1}, [&](std::size_t) { return prior; }, [](const Cell&) { return 0U; }, slope);
  }

  // `slope` maps the other class's value to the weight that a cell gives this one's.
  void draw_trait(Trait& trait, double prior_variance, auto slope) {
    for (const int side : {0, 1}) {
      const auto own = side == 0 ? &Cell::row : &Cell::column;
      const auto other = side == 0 ? &Cell::column : &Cell::row;
      draw_linear(
          trait.value[side], [&](std::size_t kind) { return trait.given_other_side(side, kind); },
          [&](const Cell& cell) { return cell.*own; },
          [&](const Cell& cell) { return slope(trait.value[1 - side][cell.*other]); });
    }
    draw_covariance(trait, prior_variance);
  }

  // An inverse-Wishart draw, as one side's variance and the regression of the other side on it.
  void draw_covariance(Trait& trait, double prior_variance) {
    const auto scatter = [&](int x, int y) {
      const double prior = x == y ? kPriorWeight * prior_variance : 0;
      return std::inner_product(trait.value[x].begin(), trait.value[x].end(), trait.value[y].begin(), prior);
    };
    const double degrees = kPriorWeight + static_cast<double>(classes_);
    const double first = scatter(0, 0);
    const double cross = scatter(0, 1);
    const double unexplained = (scatter(1, 1) - cross * cross / first) / chi_squared(degrees + 1);
    const double slope = cross / first + std::sqrt(unexplained / first) * normal_(random_);
    trait.variance[0] = first / chi_squared(degrees);
    trait.covariance = slope * trait.variance[0];
    trait.variance[1] = unexplained + slope * trait.covariance;
  }

  // Student's t with 3 degrees of freedom, as a normal with a gamma-distributed weight for each cell.
  void draw_noise() {
    const auto uniform = [&] { return (static_cast<double>(random_() >> 32) + 0.5) * 0x1p-32; };
    double squares = kPriorWeight * kNoiseVariance;
    for (Cell& cell : cells_) {
      const double square = cell.residual * cell.residual;
      cell.precision = -2 * std::log(uniform() * uniform()) / (3 + square / noise_);
      squares += cell.precision * square;
    }
    noise_ = squares / chi_squared(kPriorWeight + static_cast<double>(cells_.size()));
    for (Cell& cell : cells_) cell.precision /= noise_;
  }

  struct Evidence {
    double precision = 0;
    double pull = 0;
    double step = 0;
  };

  std::size_t classes_;
  std::vector<Cell> cells_;
  Trait effects_;
  std::vector<Trait> factors_;
  double level_ = 0;
  double synergy_ = 0;
  double self_ = 0;
  double noise_ = 1;
  std::vector<Evidence> evidence_;
  std::mt19937_64 random_;
  std::normal_distribution<double> normal_;
};

bool is_measured(float slowdown) { return std::isfinite(slowdown) && slowdown > 0; }

// The measured cells' logarithms. A huge matrix is thinned, sparing the rows and columns that have few cells.
std::vector<Cell> log_cells(std::size_t classes, std::span<const float> measured) {
  std::vector<Cell> cells;
  std::vector<std::size_t> in_row(classes);
  std::vector<std::size_t> in_column(classes);
  for (std::uint32_t a = 0; a < classes; ++a) {
    for (std::uint32_t b = 0; b < classes; ++b) {
      if (!is_measured(measured[a * classes + b])) continue;
      cells.push_back({a, b, std::log(static_cast<double>(measured[a * classes + b]))});
      ++in_row[a];
      ++in_column[b];
    }
  }
  if (cells.size() <= kMostCells) return cells;
  std::mt19937 random;
  std::erase_if(cells, [&](const Cell& cell) {
    return random() % std::min(in_row[cell.row], in_column[cell.column]) > kMostCells / classes;
  });
  return cells;
}

Normal distribution_of(std::span<const Cell> cells) {
  Moments moments(1);
  for (const Cell& cell : cells) moments.add(0, {cell.residual, 0});
  moments.draws = static_cast<int>(cells.size());
  return moments.at(0);
}

Moments sample_posterior(std::size_t classes, std::vector<Cell> cells) {
  const auto work = static_cast<double>(cells.size() + 4 * classes);
  const int sweeps = std::clamp(static_cast<int>(kCellSweeps / work), kFewestSweeps, kMostSweeps);
  GibbsChain chain(classes, std::move(cells));
  Moments moments(classes * classes);
  for (int sweep = 1; sweep <= sweeps; ++sweep) {
    chain.sweep();
    if (sweep > std::max(sweeps / 6, kFewestSweeps / 2) && sweep % 2 == 0) chain.predict(moments);
  }
  return moments;
}

// Adds one fit's estimate of every cell's logarithm to `estimates`.
void add_fit(std::size_t classes, std::vector<Cell> cells, double knee, Moments& estimates) {
  for (Cell& cell : cells) cell.residual = std::asinh(cell.residual / knee);
  const auto [low, high] = std::ranges::minmax(cells, {}, &Cell::residual);
  const Normal given = distribution_of(cells);
  // The second term keeps the scale positive when all cells agree.
  const double scale = std::sqrt(given.variance + 0.1 / static_cast<double>(cells.size()));
  for (Cell& cell : cells) cell.residual = (cell.residual - given.mean) / scale;
  const Moments posterior = sample_posterior(classes, std::move(cells));
  for (std::size_t i = 0; i < classes * classes; ++i) {
    const Normal cell = posterior.at(i);
    const double bent = std::sinh(std::clamp(given.mean + scale * cell.mean, low.residual, high.residual));
    estimates.add(i, {knee * bent, knee * knee * (1 + bent * bent) * scale * scale * cell.variance});
  }
  ++estimates.draws;
}

Moments estimate_logarithms(std::size_t classes, const std::vector<Cell>& cells) {
  double total = 0;
  for (const Cell& cell : cells) total += std::abs(cell.residual);
  const double typical = std::max(total / static_cast<double>(cells.size()), 1e-3);
  Moments estimates(classes * classes);
  for (const double knee : kKnees) add_fit(classes, cells, knee * typical, estimates);
  return estimates;
}

}  // namespace

Completion complete_matrix(std::size_t classes, std::span<const float> measured) {
  const std::size_t size = classes * classes;
  if (measured.size() != size) invalid("a matrix of {} classes has {} cells, not {}", classes, size, measured.size());
  Completion result{{measured.begin(), measured.end()}, std::vector<float>(size)};
  if (std::ranges::all_of(measured, is_measured)) return result;
  const std::vector<Cell> cells = log_cells(classes, measured);
  if (cells.empty()) return {std::vector<float>(size, 1), std::vector<float>(size, kBlindUncertainty)};
  const Moments estimates = estimate_logarithms(classes, cells);
  const float least_uncertainty = kBlindUncertainty / static_cast<float>(cells.size());
  for (std::size_t i = 0; i < size; ++i) {
    if (is_measured(measured[i])) continue;
    const Normal estimate = estimates.at(i);
    result.slowdown[i] = static_cast<float>(std::exp(estimate.mean));
    result.uncertainty[i] = std::max(static_cast<float>(std::sqrt(estimate.variance)), least_uncertainty);
  }
  return result;
}

}  // namespace berth
