#include "models/slowdown/wait_term.h"

#include "models/slowdown/memory_limit.h"

namespace berth {
namespace {

// Where nothing waits, a node costs this times its squared demand over its cores, which keeps nodes even. It is a
// hedge against forecasts: worth more for a new workload than the trouble of moving one that runs.
constexpr float kEvennessOfArrivals = 0.02F;
constexpr float kEvennessOfMoves = 0.0005F;
// An idle workload, when it does wake, waits as the average hour has it.
constexpr float kLeastUse = 1e-5F;
// The tangent is that of a fitted curve.
constexpr float kTangentMargin = 0.98F;
// Memory is a limit, so a new workload takes a node past it only if the others are far worse.
constexpr float kCostOfPassingMemory = 4;

const Runnable kNobodyJoins{};

constexpr std::size_t kLanes = 16;

[[gnu::always_inline]] inline float sum_of_lanes(const std::array<float, kLanes>& lanes) {
  std::array<float, 4> sums{};
  for (std::size_t at = 0; at < 4; ++at) sums[at] = (lanes[at] + lanes[at + 4]) + (lanes[at + 8] + lanes[at + 12]);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

// In lanes, since the compiler may not reorder a sum of floats.
BERTH_VECTORISED float excess_of(const DemandForecast& forecast, const Hourly<float>& weighted_shares,
                                 const Hourly<float>& weights) {
  Hourly<std::int32_t> packed;
  // std::copy would widen them one by one.
  for (std::size_t hour = 0; hour < kForecastHours; ++hour) packed[hour] = forecast.use[hour];
  std::array<float, kLanes> waits{};
  std::array<float, kLanes> wants{};
#pragma GCC unroll 11
  for (std::size_t first = 0; first < kForecastHours; first += kLanes) {
#pragma GCC unroll 1
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      const auto root = static_cast<float>(packed[first + lane]);
      const float use = (root * root * unpack_share(1)) + kLeastUse;
      waits[lane] += use * weighted_shares[first + lane];
      wants[lane] += use * weights[first + lane];
    }
  }
  const float waited = sum_of_lanes(waits);
  const float wanted = sum_of_lanes(wants);
  return forecast.wait_factor * waited / std::max(wanted - waited, (1e-3F * waited) + 1e-12F);
}

BERTH_VECTORISED void weigh_hours(Hourly<float>& __restrict values, const Hourly<float>& weights) {
  for (std::size_t hour = 0; hour < kForecastHours; ++hour) values[hour] *= weights[hour];
}

BERTH_VECTORISED float greatest_of(const Hourly<float>& shares) {
  std::array<float, kLanes> lanes{};
  for (std::size_t first = 0; first < kForecastHours; first += kLanes) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) lanes[lane] = std::max(lanes[lane], shares[first + lane]);
  }
  return std::ranges::max(lanes);
}

struct Joiner {
  float average;
  float least_mean;
  float least_variance;
};

// The wait is the lesser of two figures (see core_wait.h), so it rises by at least the lesser of their rises.
[[gnu::always_inline]] inline float least_added_wait(const DemandColumns& nodes, std::size_t row,
                                                     const Joiner& joiner) {
  const float tangent =
      (nodes.wait_per_core[row] * joiner.least_mean) + (nodes.wait_per_variance[row] * joiner.least_variance);
  const float beyond = nodes.spare_threads[row] < 0 ? -nodes.spare_threads[row] * nodes.per_core[row] : 0;
  const float ceiling = joiner.average * beyond / (1 + beyond);
  return kTangentMargin * (tangent < ceiling ? tangent : ceiling);
}

BERTH_VECTORISED void add_least_waits(const DemandColumns& nodes, Joiner joiner, Column<float>& __restrict out) {
  for (std::size_t row = 0; row < kPageRows; ++row) out[row] += least_added_wait(nodes, row, joiner);
}

BERTH_VECTORISED void add_unevenness(const DemandColumns& nodes, float cores, float price,
                                     Column<float>& __restrict out) {
  for (std::size_t row = 0; row < kPageRows; ++row)
    out[row] += price * cores * ((2 * nodes.load[row]) + (cores * nodes.per_core[row]));
}

}  // namespace

BERTH_VECTORISED Hourly<float> use_by_hour(const DemandForecast& forecast) {
  Hourly<float> use;
  for (std::size_t hour = 0; hour < kForecastHours; ++hour) use[hour] = unpack_share(forecast.use[hour]) + kLeastUse;
  return use;
}

WaitTerm::WaitTerm(const Fleet& fleet, const Workload& newcomer)
    : shortages_(Newcomer(fleet.forecast_of(newcomer), newcomer)), is_arrival_(newcomer.uuid == Uuid()) {
  if (newcomer_forecast() == nullptr) return;
  least_mean_ = std::ranges::min(std::span(joining().mean).first(kPresentHour + 1));
  least_variance_ = tangent_variance(std::ranges::min(std::span(joining().variance).first(kPresentHour + 1)));
}

const Hourly<float>& WaitTerm::shares_on(const NodeDemand& node, const Runnable& joining, Shares& cache) {
  if (std::exchange(cache.node, &node) == &node) return cache.weighted;
  cache.weighted = waiting_shares(node.runnable, joining, node.cores);
  weigh_hours(cache.weighted, node.weights());
  return cache.weighted;
}

float WaitTerm::newcomer_excess(const NodeDemand& node) {
  if (joining().threads == 0 || node.runnable.threads + joining().threads <= node.cores) return 0;
  return excess_of(*newcomer_forecast(), shares_on(node, joining(), after_), node.weights());
}

float WaitTerm::newcomer_excess(const NodeDemand& node, Hourly<float> shares) const {
  if (joining().threads == 0) return 0;
  weigh_hours(shares, node.weights());
  return excess_of(*newcomer_forecast(), shares, node.weights());
}

float WaitTerm::excess_before(const NodeDemand& node, const Tenant& tenant) {
  if (tenant.cpus == 0 || node.runnable.threads <= node.cores) return 0;
  return excess_of(*tenant.forecast, shares_on(node, kNobodyJoins, before_), node.weights());
}

float WaitTerm::excess_after(const NodeDemand& node, const Tenant& tenant) {
  if (tenant.cpus == 0 || node.runnable.threads + joining().threads <= node.cores) return 0;
  return excess_of(*tenant.forecast, shares_on(node, joining(), after_), node.weights());
}

float WaitTerm::greatest_excess_after(const NodeDemand& node) const {
  const float share = greatest_of(waiting_shares(node.runnable, joining(), node.cores));
  return share / std::max(1 - share, 1e-6F);
}

// Each hour's waiting is shared out by what the others want in that hour.
float WaitTerm::excess_due_to(const NodeDemand& node, const Tenant& sufferer, const Tenant& neighbour) {
  const float whole = excess_before(node, sufferer);
  if (whole == 0) return 0;
  Hourly<float> waited = use_by_hour(*sufferer.forecast);
  const float own = sufferer.cpus;
  Hourly<float> others;
  for (std::size_t hour = 0; hour < kForecastHours; ++hour) {
    others[hour] = std::max(node.runnable.mean[hour] - (own * waited[hour]), 0.0F);
    waited[hour] *= before_.weighted[hour];
  }
  const float theirs = neighbour.cpus * weighted_sum(waited, use_by_hour(*neighbour.forecast));
  return theirs > 0 ? whole * theirs / std::max(weighted_sum(waited, others), theirs) : 0;
}

float WaitTerm::added_wait(const NodePage& page, std::size_t row) const {
  if (joining().threads == 0 || joining().threads <= page.demand()->spare_threads[row]) return 0;
  const NodeDemand& node = *page.node(row)->demand;
  return std::max(expected_wait(node.runnable, joining(), node.weights(), node.cores) - node.wait, 0.0F);
}

void WaitTerm::add_bound(const NodePage& page, const Mask& open, Column<float>& out) {
  if (page.demand() == nullptr) return;
  add_unevenness(*page.demand(), joining().average, is_arrival_ ? kEvennessOfArrivals : kEvennessOfMoves, out);
  if (!is_arrival_) return add_least_waits(*page.demand(), {joining().average, least_mean_, least_variance_}, out);
  const Newcomer& newcomer = shortages_.newcomer();
  if (!arrival_costs_)
    arrival_costs_ = ArrivalCosts::of(0, std::tuple(newcomer.forecast.get(), joining().threads, newcomer.guesses),
                                      newcomer.forecast);
  const auto renew = [&](Column<float>& costs, std::size_t row) {
    const Node& node = *page.node(row);
    costs[row] = added_wait(page, row) + shortages_.added_cost(*node.demand) +
                 (memory_with(node, newcomer).present > 1 ? kCostOfPassingMemory : 0);
  };
  add_scaled(out, arrival_costs_->on(page, open, renew), 1);
}

float WaitTerm::beyond_bound(const NodePage& page, std::size_t row, bool is_home) const {
  if (page.demand() == nullptr || is_arrival_) return 0;
  const float bound = least_added_wait(*page.demand(), row, {joining().average, least_mean_, least_variance_});
  return std::max(added_wait(page, row) - bound, 0.0F) + shortages_.added_cost(*page.node(row)->demand, is_home);
}

}  // namespace berth
