#include "models/qoe/bound.h"

#include "models/ts_dtw/history.h"

namespace berth {
namespace {

// Each takes a column in every page.
constexpr std::size_t kMostBoundedSlots = 256;
// Slopes are kept for a few reaches, each so many times the one before.
constexpr float kShortestReach = 1.0F / 64;
constexpr float kReachStep = 8;
// Where one more busy core waits less than this, leaving the wait out costs the bound little.
constexpr float kNotableWait = 0.05F;

BERTH_VECTORISED void add_segment(Column<float>& __restrict out, const Column<float>& excess,
                                  const Column<float>& waiting, float from, float to, float slope) {
  const float alone = std::clamp(1.0F, from, to);
  for (std::size_t row = 0; row < kPageRows; ++row) {
    const float slowdown = 1 + waiting[row] + (excess[row] > kLeastContention ? excess[row] : kLeastContention);
    const float above = slowdown > from ? slowdown : from;
    out[row] += slope * ((above < to ? above : to) - alone);
  }
}

BERTH_VECTORISED void add_products(Hourly<float>& __restrict sum, const Hourly<float>& a, const Hourly<float>& b,
                                   float factor) {
  for (std::size_t hour = 0; hour < kForecastHours; ++hour) sum[hour] += factor * a[hour] * b[hour];
}

BERTH_VECTORISED Hourly<float> rises_of(const Hourly<float>& before, const Hourly<float>& after, float most) {
  Hourly<float> rises;
  for (std::size_t hour = 0; hour < kForecastHours; ++hour) {
    const float rise = after[hour] - before[hour];
    rises[hour] = rise < most ? rise : most;
  }
  return rises;
}

}  // namespace

float LossCurve::gentlest_slope(float from, float to) const {
  if (points.empty() || from < points.front().slowdown || to > points.back().slowdown) return 0;
  float gentlest = INFINITY;
  for (std::size_t end = 1; end < points.size() && points[end - 1].slowdown <= to; ++end) {
    if (points[end].slowdown > from) gentlest = std::min(gentlest, slope(end));
  }
  return std::isinf(gentlest) ? 0 : gentlest;
}

float LossCurve::steepest_slope() const {
  float steepest = 0;
  for (std::size_t end = 1; end < points.size(); ++end) steepest = std::max(steepest, slope(end));
  return steepest;
}

bool LossCurve::never_falls() const {
  const auto gains = [this](const QoePoint& a, const QoePoint& b) { return points_per_unit * (a.qoe - b.qoe) < 0; };
  return std::ranges::adjacent_find(points, gains) == points.end();
}

bool QoeBound::applies(const Question& question, SlowdownModel& model, std::span<const LossCurve> curves) {
  const Fleet& fleet = question.fleet;
  bool counts_shares = model.pairs_on(Symbol()).has_pairs_by_share();
  fleet.matrices().for_each(
      [&](const Symbol& type, const auto& /*matrix*/) { counts_shares |= model.pairs_on(type).has_pairs_by_share(); });
  return curves.size() <= kMostBoundedSlots && std::ranges::all_of(curves, &LossCurve::never_falls) &&
         fleet.overlays().find<HistoryMatches>() == nullptr && !(counts_shares && fleet.typical_demand() != nullptr);
}

QoeBound::QoeBound(const Question& question, SlowdownModel& model, std::vector<LossCurve> curves)
    : question_(&question), model_(&model), curves_(std::move(curves)) {}

// A resident's wait is convex in the shares that wait, so it lies above its tangent.
void QoeBound::WaitSlopes::add(const Tenant& tenant, const NodeDemand& node, float waiting, float slope) {
  constexpr float kLongestStretch = 10;
  const float stretch = 1 + (waiting / tenant.forecast->wait_factor);
  if (tenant.cpus == 0 || stretch > kLongestStretch) return;
  const Hourly<float> use = use_by_hour(*tenant.forecast);
  const float rise = tenant.forecast->wait_factor * stretch * stretch;
  const float factor = slope * rise / weighted_sum(use, node.weights());
  add_products(by_hour, use, node.weights(), factor);
  steepest = std::max(steepest, rise);
}

void QoeBound::renew_slopes(const NodePage& page, PageSlopes& slopes, std::size_t row) {
  slopes.by_slot.resize(std::max(slopes.by_slot.size(), curves_.size()));
  for (const auto& column : slopes.by_slot) {
    if (column) (*column)[row] = 0;
  }
  const Node& node = *page.node(row);
  const bool waits = is_measured(node) && page.demand()->wait_per_core[row] >= kNotableWait;
  slopes.waits[row] = waits ? std::make_unique<WaitSlopes>() : nullptr;
  if (waits) slopes.waits[row]->shares = waiting_shares(node.demand->runnable, {}, node.demand->cores);
  for_each_occupant(node, [&](const Occupant& occupant) {
    const LossCurve& curve = curves_[occupant.cohort.slot];
    if (curve.points.empty()) return;
    const Slowdown now = model_->before_of(node, occupant);
    // At the floor, harm may only fill the gap below it.
    if (now.value - now.shortage < 1 + kLeastContention + 1e-4F) return;
    auto& column = slopes.by_slot[occupant.cohort.slot];
    if (!column) column = std::make_unique<Column<float>>();
    const float slope = curve.gentlest_slope(now.value, now.value + reach_);
    (*column)[row] += static_cast<float>(occupant.cohort.count) * slope;
    if (waits) slopes.waits[row]->add(*occupant.tenant, *node.demand, now.waiting, slope);
  });
}

const QoeBound::PageWaits& QoeBound::waits_on(const NodePage& page, const Mask& open, const PageSlopes& slopes) {
  static const PageWaits kNoWaits;
  if (page.demand() == nullptr) return kNoWaits;
  return waits_->on(page, open, [&](PageWaits& waits, std::size_t row) {
    waits.residents_loss[row] = waits.own_excess[row] = 0;
    const WaitSlopes* before = slopes.waits[row].get();
    if (before == nullptr) return;
    const NodeDemand& node = *page.node(row)->demand;
    prefetch(*before);  // It arrives while the shares are worked out.
    const Hourly<float> shares = waiting_shares(node.runnable, model_->waiting().joining(), node.cores);
    const float farthest = reach_ / 2 / std::max(before->steepest, 1e-6F);
    waits.residents_loss[row] =
        std::max(weighted_sum(rises_of(before->shares, shares, farthest), before->by_hour), 0.0F);
    waits.own_excess[row] = model_->waiting().newcomer_excess(node, shares);
  });
}

void QoeBound::take_table(const PairTable& table) {
  if (std::exchange(table_, &table) == &table) return;
  inflicted_.assign(table.newcomer(), 0);
  relief_.assign(table.newcomer(), 0);
  reach_ = kShortestReach * (question_->fleet.typical_demand() != nullptr ? kReachStep : 1);
  for (std::size_t slot = 0; slot < table.newcomer(); ++slot) {
    inflicted_[slot] = curves_[slot].points.empty() ? 0 : table.inflicted(slot);
    if (inflicted_[slot] < 0) relief_[slot] = inflicted_[slot] * curves_[slot].steepest_slope();
    while (reach_ < 2 * inflicted_[slot]) reach_ *= kReachStep;
  }
  const Fleet& fleet = question_->fleet;
  const std::tuple key(reach_, question_->indexes.values);
  slopes_ = Slopes::of(fleet.rules_stamp(), key);
  const Newcomer& newcomer = model_->waiting().shortages().newcomer();
  waits_ = Waits::of(fleet.rules_stamp(), std::tuple(key, newcomer.forecast.get(), newcomer.runnable.threads),
                     newcomer.forecast);
}

void QoeBound::add_losses(const NodePage& page, const Mask& open, const PairTable& table, Column<float>& out) {
  take_table(table);
  const PageSlopes& slopes = slopes_->on(page, open, std::bind_front(&QoeBound::renew_slopes, this, std::cref(page)));
  const PageWaits& waits = waits_on(page, open, slopes);
  page.residents().add_to(out, relief_, ClassMix::Weight::kEach);
  add_scaled(out, waits.residents_loss, 1);
  for (std::size_t slot = 0; slot < std::min(inflicted_.size(), slopes.by_slot.size()); ++slot) {
    if (inflicted_[slot] > 0 && slopes.by_slot[slot]) add_scaled(out, *slopes.by_slot[slot], inflicted_[slot]);
  }
  const LossCurve& own = curves_.back();
  if (own.points.empty()) return;
  Column<float> excess{};
  table.add_suffered(page, excess);
  for (std::size_t end = 1; end < own.points.size(); ++end)
    add_segment(out, excess, waits.own_excess, own.points[end - 1].slowdown, own.points[end].slowdown, own.slope(end));
}

const Column<float>& QoeBound::on(const NodePage& page, const Mask& open) {
  auto& [rows, all] = losses_[&page];
  // An explanation asks again for rows that the scan has seen.
  if (least_of(open, rows) == 1) return all;
  rows = open;
  clear(all);
  model_->for_each_table(page, all,
                         [&](const PairTable& table, Column<float>& losses) { add_losses(page, open, table, losses); });
  return all;
}

}  // namespace berth
