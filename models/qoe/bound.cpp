#include "models/qoe/bound.h"

#include "models/ts_dtw/history.h"

namespace berth {
namespace {

// Each takes a column in every page.
constexpr std::size_t kMostBoundedSlots = 256;
// Slopes are kept for a few reaches, each so many times the one before.
constexpr float kShortestReach = 1.0F / 64;
constexpr float kReachStep = 8;

BERTH_VECTORISED void add_segment(Column<float>& __restrict out, const Column<float>& excess, float from, float to,
                                  float slope) {
  const float alone = std::clamp(1.0F, from, to);
  for (std::size_t row = 0; row < kPageRows; ++row) {
    const float slowdown = 1 + (excess[row] > kLeastContention ? excess[row] : kLeastContention);
    const float above = slowdown > from ? slowdown : from;
    out[row] += slope * ((above < to ? above : to) - alone);
  }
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

const QoeBound::PageSlopes& QoeBound::slopes_on(const NodePage& page, const Mask& open, float reach) {
  thread_local std::map<float, Slopes> by_reach;
  Slopes& known = by_reach[reach];
  if (known.rules_stamp != question_->fleet.rules_stamp() || known.indexes.values != question_->indexes.values)
    known = {question_->fleet.rules_stamp(), question_->indexes};
  const std::size_t index = page.first_id() / kPageRows;
  if (index >= known.pages.size()) known.pages.resize(index + 1);
  if (!known.pages[index]) known.pages[index] = std::make_unique<PageSlopes>();
  PageSlopes& slopes = *known.pages[index];
  slopes.by_slot.resize(std::max(slopes.by_slot.size(), curves_.size()));
  for_each_stale_row(slopes.stamps, page.stamps(), open, [&](std::size_t row) {
    for (const auto& column : slopes.by_slot) {
      if (column) (*column)[row] = 0;
    }
    const Node& node = *page.node(row);
    for_each_occupant(node, [&](const Occupant& occupant) {
      const LossCurve& curve = curves_[occupant.cohort.slot];
      if (curve.points.empty()) return;
      const Slowdown now = model_->before_of(node, occupant);
      // At the floor, harm may only fill the gap below it.
      if (now.value - now.waiting < 1 + kLeastContention + 1e-4F) return;
      auto& column = slopes.by_slot[occupant.cohort.slot];
      if (!column) column = std::make_unique<Column<float>>();
      (*column)[row] += static_cast<float>(occupant.cohort.count) * curve.gentlest_slope(now.value, now.value + reach);
    });
  });
  return slopes;
}

void QoeBound::add_own_loss(const NodePage& page, const PairTable& table, Column<float>& out) const {
  const LossCurve& curve = curves_.back();
  if (curve.points.empty()) return;
  Column<float> excess{};
  table.add_suffered(page, excess);
  for (std::size_t end = 1; end < curve.points.size(); ++end)
    add_segment(out, excess, curve.points[end - 1].slowdown, curve.points[end].slowdown, curve.slope(end));
}

void QoeBound::add_residents_loss(const NodePage& page, const Mask& open, const PairTable& table, Column<float>& out) {
  if (std::exchange(table_, &table) != &table) {
    inflicted_.assign(table.newcomer(), 0);
    relief_.assign(table.newcomer(), 0);
    reach_ = kShortestReach;
    for (std::size_t slot = 0; slot < table.newcomer(); ++slot) {
      inflicted_[slot] = curves_[slot].points.empty() ? 0 : table.inflicted(slot);
      if (inflicted_[slot] < 0) relief_[slot] = inflicted_[slot] * curves_[slot].steepest_slope();
      while (reach_ < inflicted_[slot]) reach_ *= kReachStep;
    }
  }
  page.residents().add_to(out, relief_, ClassMix::Weight::kEach);
  const PageSlopes& slopes = slopes_on(page, open, reach_);
  for (std::size_t slot = 0; slot < inflicted_.size(); ++slot) {
    if (inflicted_[slot] > 0 && slopes.by_slot[slot]) add_scaled(out, *slopes.by_slot[slot], inflicted_[slot]);
  }
}

const Column<float>& QoeBound::on(const NodePage& page, const Mask& open) {
  Column<float>& all = losses_[&page];
  clear(all);
  model_->for_each_table(page, all, [&](const PairTable& table, Column<float>& losses) {
    add_own_loss(page, table, losses);
    add_residents_loss(page, open, table, losses);
  });
  return all;
}

}  // namespace berth
