// Each class gets a price: its share of a pair's cost if the whole mix were paired off well. The prices are the dual
// variables of that matching, softened by entropy (Cuturi, "Sinkhorn Distances", 2013) because arrivals come one at a
// time and cannot wait for their best partner.
#include "models/slowdown/rebate.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace berth {
namespace {

// The share of a pair's two prices that a full fleet gives back. Below 1, since some slots stay empty.
constexpr float kRebateShare = 0.75F;
// So few workloads say nothing about later arrivals; trust grows from here.
constexpr float kFewWorkloads = 4;
// Workloads imagined in every class, so that a class not seen yet is still expected.
constexpr float kPriorCount = 1;
// The matching's temperature, in standard deviations of the interaction.
constexpr float kSoftness = 0.5F;
constexpr int kSinkhornRounds = 8;
// Keeps products of exponentials within a float.
constexpr float kMaxExponent = 20;

using MixVector = std::array<float, kRebateMixClasses>;
using MixTable = std::array<MixVector, kRebateMixClasses>;

// The expected arrivals. Shares beyond `classes` are zero, so that loops can have a fixed length.
struct ArrivalMix {
  std::vector<std::size_t> classes;
  MixVector share{};
};

struct MixPrices {
  MixVector price{};
  float temperature = 0;
};

ArrivalMix expected_arrivals(std::span<const float> running) {
  ArrivalMix mix{.classes = std::vector<std::size_t>(running.size())};
  std::iota(mix.classes.begin(), mix.classes.end(), std::size_t{0});
  if (running.size() > kRebateMixClasses) {
    std::ranges::nth_element(mix.classes, mix.classes.begin() + kRebateMixClasses, [&](std::size_t a, std::size_t b) {
      return running[a] != running[b] ? running[a] > running[b] : a < b;
    });
    mix.classes.resize(kRebateMixClasses);
  }
  float total = 0;
  for (const std::size_t kind : mix.classes) total += running[kind] + kPriorCount;
  for (std::size_t i = 0; i < mix.classes.size(); ++i) mix.share[i] = (running[mix.classes[i]] + kPriorCount) / total;
  return mix;
}

MixVector weighted_row_sum(const MixTable& table, const MixVector& weight, std::size_t rows) {
  MixVector sum{};
  for (std::size_t a = 0; a < rows; ++a) {
#pragma GCC unroll 8  // Keeps the sums in registers.
    for (std::size_t b = 0; b < kRebateMixClasses; ++b) sum[b] += weight[a] * table[a][b];
  }
  return sum;
}

// Splits cost[a][b] into effect[a] + effect[b] and an interaction, which stays in `cost`.
MixVector extract_main_effects(MixTable& cost, const ArrivalMix& mix) {
  const std::size_t size = mix.classes.size();
  MixVector effect = weighted_row_sum(cost, mix.share, size);
  const float mean = std::inner_product(effect.begin(), effect.end(), mix.share.begin(), 0.0F);
  for (std::size_t a = 0; a < size; ++a) effect[a] -= mean / 2;
  for (std::size_t a = 0; a < size; ++a) {
    for (std::size_t b = 0; b < kRebateMixClasses; ++b) cost[a][b] -= effect[a] + effect[b];
  }
  return effect;
}

float interaction_deviation(const MixTable& interaction, const ArrivalMix& mix) {
  MixVector squares{};
  for (std::size_t a = 0; a < mix.classes.size(); ++a) {
    for (std::size_t b = 0; b < kRebateMixClasses; ++b) {
      squares[b] += mix.share[a] * interaction[a][b] * interaction[a][b];
    }
  }
  return std::sqrt(std::inner_product(squares.begin(), squares.end(), mix.share.begin(), 0.0F));
}

// Turns each cost into exp(-cost / temperature), as (1 + x / 64)^64: close enough, and it vectorises.
void cost_to_affinity(MixVector& row, float temperature) {
  const float factor = -1 / temperature;
  for (float& entry : row) entry = std::min(std::max(entry * factor, -kMaxExponent), kMaxExponent);
  for (float& entry : row) {
    entry = 1 + entry / 64;
#pragma GCC unroll 6
    for (int squaring = 0; squaring < 6; ++squaring) entry *= entry;
  }
}

// Factors that make every class equally sought after as a partner.
MixVector sinkhorn_scaling(const MixTable& affinity, const ArrivalMix& mix) {
  const std::size_t size = mix.classes.size();
  MixVector scale{};
  std::fill_n(scale.begin(), size, 1.0F);
  for (int round = 0; round < kSinkhornRounds; ++round) {
    MixVector supply{};
    std::ranges::transform(scale, mix.share, supply.begin(), std::multiplies{});
    const MixVector demand = weighted_row_sum(affinity, supply, size);
    for (std::size_t a = 0; a < size; ++a) scale[a] = std::sqrt(scale[a] / demand[a]);
  }
  return scale;
}

MixPrices price_mix(const PairCost& pair_cost, const ArrivalMix& mix) {
  const std::size_t size = mix.classes.size();
  MixTable table{};
  for (std::size_t a = 0; a < size; ++a) {
    for (std::size_t b = 0; b <= a; ++b) table[a][b] = table[b][a] = pair_cost(mix.classes[a], mix.classes[b]);
  }
  MixPrices prices{.price = extract_main_effects(table, mix)};
  // The floor covers costs that merely add up, which have no interaction.
  prices.temperature = std::max(kSoftness * interaction_deviation(table, mix), 1e-6F);
  for (std::size_t a = 0; a < size; ++a) cost_to_affinity(table[a], prices.temperature);
  const MixVector scale = sinkhorn_scaling(table, mix);
  for (std::size_t a = 0; a < size; ++a) prices.price[a] += prices.temperature * std::log(scale[a]);
  return prices;
}

// A class too rare to move the prices pays the soft minimum of what its partners leave uncovered.
float price_rare_class(const PairCost& pair_cost, std::size_t kind, const ArrivalMix& mix, const MixPrices& prices) {
  MixVector uncovered{};
  for (std::size_t b = 0; b < kRebateMixClasses; ++b) uncovered[b] = pair_cost(kind, mix.classes[b]) - prices.price[b];
  const float least = std::ranges::min(uncovered);
  for (float& entry : uncovered) entry -= least;
  cost_to_affinity(uncovered, prices.temperature);
  const float demand = std::inner_product(uncovered.begin(), uncovered.end(), mix.share.begin(), 0.0F);
  return least - prices.temperature * std::log(demand);
}

std::vector<float> class_prices(const PairCost& pair_cost, std::span<const float> running) {
  const ArrivalMix mix = expected_arrivals(running);
  const MixPrices prices = price_mix(pair_cost, mix);
  std::vector<float> price(running.size(), NAN);
  for (std::size_t i = 0; i < mix.classes.size(); ++i) price[mix.classes[i]] = prices.price[i];
  if (running.size() <= kRebateMixClasses) return price;
  for (std::size_t kind = 0; kind < price.size(); ++kind) {
    if (std::isnan(price[kind])) price[kind] = price_rare_class(pair_cost, kind, mix, prices);
  }
  return price;
}

}  // namespace

std::vector<float> rebate_per_resident(const PairCost& pair_cost, std::span<const float> running, std::size_t newcomer,
                                       float fill) {
  const float workloads = std::accumulate(running.begin(), running.end(), 0.0F);
  if (workloads <= kFewWorkloads || !(fill > 0)) return std::vector<float>(running.size());
  // The fuller the fleet, the likelier that somebody takes the slot which this newcomer passes over.
  const float stake = kRebateShare * std::min(fill, 1.0F) * (1 - kFewWorkloads / workloads);
  std::vector<float> rebate = class_prices(pair_cost, running);
  const float newcomer_price = rebate[newcomer];
  for (float& entry : rebate) entry = stake * (entry + newcomer_price);
  return rebate;
}

}  // namespace berth
