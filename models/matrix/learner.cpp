#include "models/matrix/learner.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <unordered_map>

#include "models/matrix/pair_regression.h"

namespace berth {
namespace {

// Age is counted in newer observations of the same pair, so a pair that is rarely seen is not forgotten.
constexpr double kHalfLife = 30;
// The rows share a budget of terms, which bounds memory and the time of an estimate.
constexpr std::size_t kTermBudget = 200'000;
constexpr std::size_t kMostRowTerms = 4096;
// To overrule an upload takes this many observations, this many standard deviations, and a gap of this share.
constexpr double kOverrulingSupport = 5;
constexpr double kOverrulingDeviations = 3;
constexpr double kOverrulingGap = 0.05;
constexpr double kLeastLearnedSlowdown = 0.1;
constexpr double kMostLearnedSlowdown = 1e6;

// An observation is as fresh as the least repeated of its pairs.
std::vector<double> freshness_of(const std::vector<Observation>& observations) {
  std::unordered_map<std::uint32_t, int> newer;
  std::vector<double> freshness(observations.size());
  for (std::size_t at = observations.size(); at-- > 0;) {
    int age = static_cast<int>(observations.size());
    for (const auto& neighbour : observations[at].beside) age = std::min(age, newer[neighbour.workload_class.id()]++);
    freshness[at] = std::exp2(-age / kHalfLife);
  }
  return freshness;
}

std::vector<Neighbour> merged_by_class(std::vector<Neighbour> beside) {
  std::ranges::stable_sort(beside, std::less<>(), &Neighbour::workload_class);
  std::vector<Neighbour> merged;
  for (auto& neighbour : beside) {
    if (merged.empty() || merged.back().workload_class != neighbour.workload_class) {
      merged.push_back(std::move(neighbour));
    } else {
      merged.back().count += neighbour.count;
      merged.back().vcpus += neighbour.vcpus;
    }
  }
  return merged;
}

MatrixCell learned_cell(const PairBelief& belief, CellSource source) {
  const double slowdown = std::clamp(1 + belief.excess, kLeastLearnedSlowdown, kMostLearnedSlowdown);
  return {static_cast<float>(slowdown), static_cast<float>(belief.deviation / slowdown), source};
}

bool overrules(const PairBelief& belief, const MatrixCell& uploaded) {
  const double gap = std::abs(1 + belief.excess - uploaded.slowdown);
  return belief.support >= kOverrulingSupport && gap > kOverrulingDeviations * belief.deviation &&
         gap > kOverrulingGap * uploaded.slowdown;
}

}  // namespace

bool Learner::observe(Observation observation) {
  auto& beside = observation.beside;
  beside = merged_by_class(std::move(beside));
  if (beside.empty() || beside.size() > kMostNeighbourClasses) return false;
  if (!std::isfinite(observation.slowdown) || observation.slowdown <= 0) return false;
  if (observation.workload_class.empty() || beside.front().workload_class.empty()) return false;

  std::set<Symbol> unknown;
  if (!rows_.contains(observation.workload_class)) unknown.insert(observation.workload_class);
  for (const auto& neighbour : beside) {
    if (!rows_.contains(neighbour.workload_class)) unknown.insert(neighbour.workload_class);
  }
  if (rows_.size() + unknown.size() > kMostClasses) return false;
  for (const auto& name : unknown) rows_.try_emplace(name);

  Row& row = rows_[observation.workload_class];
  row.terms += beside.size();
  row.observations.push_back(std::move(observation));
  trim(row);
  if (!unknown.empty()) {
    for (auto& [name, other] : rows_) trim(other);
  }
  return true;
}

// Drops the stalest, and a fifth more than it must, so that it seldom runs.
void Learner::trim(Row& row) const {
  const std::size_t limit = std::min(kTermBudget / rows_.size(), kMostRowTerms);
  if (row.terms <= limit) return;
  const auto freshness = freshness_of(row.observations);
  std::vector<std::size_t> order(freshness.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t at) { return freshness[at]; });
  for (const std::size_t at : order) {
    if (row.terms <= limit * 4 / 5) break;
    row.terms -= row.observations[at].beside.size();
    row.observations[at].beside.clear();
  }
  std::erase_if(row.observations, [](const Observation& observation) { return observation.beside.empty(); });
}

std::vector<Symbol> Learner::classes_after(const SlowdownMatrix* start) const {
  std::set<Symbol> seen;
  for (const auto& [name, row] : rows_) {
    if (!row.observations.empty()) seen.insert(name);
    for (const auto& observation : row.observations) {
      for (const auto& neighbour : observation.beside) seen.insert(neighbour.workload_class);
    }
  }
  std::vector<Symbol> classes = start != nullptr ? start->classes() : std::vector<Symbol>();
  for (const auto& name : seen) {
    const bool is_new = start == nullptr || start->index_of(name) == start->size();
    if (is_new && classes.size() < kMostClasses) classes.push_back(name);
  }
  return classes;
}

SlowdownMatrix Learner::estimate(const Symbol& node_type, StartingPoint start) const {
  std::vector<Symbol> classes = classes_after(start.matrix);
  const std::size_t count = classes.size();
  const float unit_vcpus = start.matrix != nullptr ? start.matrix->neighbour_vcpus() : 0;
  std::unordered_map<std::uint32_t, std::size_t> index;
  for (std::size_t at = 0; at < count; ++at) index[classes[at].id()] = at;
  const auto is_listed = [&](const Neighbour& neighbour) { return index.contains(neighbour.workload_class.id()); };

  // Past the starting matrix's own classes lie its averages.
  const auto given = [&](std::size_t row, std::size_t column) {
    if (start.matrix == nullptr) return MatrixCell{};
    return start.matrix->cell(std::min(row, start.matrix->size()), std::min(column, start.matrix->size()));
  };
  const auto is_uploaded = [&](const MatrixCell& cell) {
    return cell.source == CellSource::kMeasured && !start.borrowed;
  };
  PairRegression regression(count, [&](std::size_t row, std::size_t column) {
    if (start.matrix == nullptr) return PairGuess{};
    const MatrixCell cell = given(row, column);
    return PairGuess{cell.slowdown - 1, is_uploaded(cell)};
  });
  for (std::size_t row = 0; row < count; ++row) {
    const auto found = rows_.find(classes[row]);
    if (found == rows_.end()) continue;
    const auto freshness = freshness_of(found->second.observations);
    for (std::size_t at = 0; at < freshness.size(); ++at) {
      const Observation& observation = found->second.observations[at];
      if (!std::ranges::all_of(observation.beside, is_listed)) continue;
      regression.add_sample(row, observation.slowdown, freshness[at]);
      for (const auto& [name, number, vcpus] : observation.beside) {
        regression.add_term(index[name.id()], unit_vcpus > 0 && vcpus > 0 ? vcpus / unit_vcpus : number);
      }
    }
  }
  regression.fit();

  std::vector<MatrixCell> cells(count * count);
  for (std::size_t row = 0; row < count; ++row) {
    for (std::size_t column = 0; column < count; ++column) {
      const MatrixCell before = given(row, column);
      const PairBelief belief = regression.belief(row, column);
      // A borrowed measurement stays better evidence than the classes' levels, which outrank an estimate.
      const bool is_known = belief.support > 0 || before.source != CellSource::kEstimated;
      cells[(row * count) + column] =
          is_uploaded(before) && !overrules(belief, before)
              ? before
              : learned_cell(belief, is_known ? CellSource::kLearned : CellSource::kEstimated);
    }
  }
  return {node_type, std::move(classes), cells, unit_vcpus};
}

std::vector<Observation> Learner::remembered() const {
  std::vector<Observation> all;
  for (const auto& [name, row] : rows_) all.insert(all.end(), row.observations.begin(), row.observations.end());
  return all;
}

std::size_t Learner::size() const {
  std::size_t total = 0;
  for (const auto& [name, row] : rows_) total += row.observations.size();
  return total;
}

}  // namespace berth
