#include "models/slowdown/model.h"

#include "models/ts_dtw/history.h"

namespace berth {
namespace {

const Workload kNoNewcomer;

const DemandForecast* known_use_of(const Tenant* tenant) {
  return tenant != nullptr && !tenant->is_set_aside ? tenant->forecast.get() : nullptr;
}

PairTable::Member member_of(const PairTable& table, const Node& node, const Occupant& occupant) {
  return occupant.tenant != nullptr ? table.member(*occupant.tenant, *node.demand) : table.member(occupant.cohort);
}

// Calls `visit(member, count)` for every resident but one of `own`, which may be null.
template <typename Visit>
void for_each_neighbour(const PairTable& table, const Node& node, bool by_share, const Occupant* own, Visit visit) {
  bool skips = own != nullptr;
  const auto count_of = [&](const Cohort& cohort, const Tenant* tenant) {
    const bool is_own =
        skips && (own->tenant != nullptr ? own->tenant == tenant
                                         : cohort.slot == own->cohort.slot && cohort.vcpus == own->cohort.vcpus);
    skips &= !is_own;
    return static_cast<float>(cohort.count - (is_own ? 1 : 0));
  };
  if (by_share) {
    for (const Tenant& tenant : node.demand->tenants) {
      if (count_of(tenant.cohort, &tenant) > 0) visit(table.member(tenant, *node.demand), 1.0F);
    }
    return;
  }
  for (const Cohort& cohort : node.cohorts) {
    if (const float count = count_of(cohort, nullptr); count > 0) visit(table.member(cohort), count);
  }
}

}  // namespace

Occupant occupant_of(const Fleet& fleet, const Consumer& consumer, const Residence& home) {
  const Node& node = fleet.node(home.node);
  if (consumer.constraints().stopped) return {{fleet.slot_of(consumer), home.vcpus, {}, 0}};
  if (!is_measured(node)) return {{fleet.slot_of(consumer), home.vcpus, consumer.constraints().limits, 1}};
  const Tenant& tenant = *std::ranges::find(node.demand->tenants, consumer.uuid, &Tenant::uuid);
  return {tenant.cohort, &tenant};
}

SlowdownModel::SlowdownModel(const Fleet& fleet, const Workload& newcomer, const DegradationIndexes& indexes,
                             PairSources sources)
    : fleet_(&fleet),
      newcomer_(&newcomer),
      indexes_(&indexes),
      sources_(sources),
      history_(fleet.overlays().find<HistoryMatches>()),
      waiting_(fleet, newcomer),
      has_pairs_(knows_of_pairs(fleet) || newcomer.measured_levels || history_ != nullptr),
      remembers_(history_ == nullptr && sources == PairSources()) {}

SlowdownModel::SlowdownModel(const Question& question, PairSources sources)
    : SlowdownModel(question.fleet, question.workload, question.indexes, sources) {}

SlowdownModel::SlowdownModel(const Fleet& fleet, const DegradationIndexes& indexes)
    : SlowdownModel(fleet, kNoNewcomer, indexes, {}) {}

std::shared_ptr<SlowdownModel> SlowdownModel::charging(SlowdownSource source, const Question& question) {
  PairSources sources{question.charged, {source}};
  sources.consulted.add(source);
  return std::make_shared<SlowdownModel>(question, sources);
}

PairTable& SlowdownModel::pairs_on(const Symbol& node_type) {
  if (last_table_ != nullptr && node_type.id() == last_type_) return *last_table_;
  const SlowdownMatrix* matrix =
      sources_.consulted.has(SlowdownSource::kMatrix) ? fleet_->matrix_for(node_type) : nullptr;
  const auto found = std::ranges::find(tables_, matrix, &PairTable::matrix);
  last_type_ = node_type.id();
  last_table_ =
      found != tables_.end() ? &*found : &tables_.emplace_back(*fleet_, *newcomer_, matrix, *indexes_, sources_);
  return *last_table_;
}

bool SlowdownModel::is_measured_with_newcomer(const Node& node) const {
  return node.demand && (node.demand->is_measured() || waiting_.newcomer_forecast()->is_own);
}

RowSet SlowdownModel::measured_rows(const NodePage& page) const {
  if (page.demand() == nullptr) return {};
  return waiting_.newcomer_forecast()->is_own ? ~RowSet() : page.demand()->measured;
}

// The class's trend at so many applications, plus how far the node's nearest record lies above the trend.
float SlowdownModel::modelled_excess(NodeId node, std::size_t history_class, std::int64_t residents) const {
  if (residents < 2) return 0;
  const float matched = history_->excess(*fleet_, node, history_class);
  const float above = std::isnan(matched) ? history_->mean_excess(history_class) : matched;
  return std::max(history_->history().trend(history_class, static_cast<std::size_t>(residents)) + above - 1, 0.0F);
}

float SlowdownModel::modelled_excess(const Node& node, const Symbol& workload_class, std::int64_t residents) const {
  return modelled_excess(node.id, history_->history().index_of(workload_class), residents);
}

Slowdown SlowdownModel::of_newcomer(const Node& node) {
  SlowdownSum sum;
  const bool by_share = is_measured_with_newcomer(node);
  if (by_share) sum.add(SlowdownSource::kDemand, waiting_.newcomer_excess(*node.demand));
  if (node.demand) waiting_.shortages().add_after(sum, *node.demand, by_share ? waiting_.newcomer_forecast() : nullptr);
  if (!has_pairs_) return sum.total();
  const PairTable& table = pairs_on(node);
  if (table.is_modelled(table.newcomer())) {
    sum.add(SlowdownSource::kModel, modelled_excess(node, newcomer_->workload_class, node.resident_count() + 1));
    return sum.total();
  }
  const auto own = table.newcomer_on(node, nullptr);
  if (node.cohorts.empty()) sum.add(table.own_source(own), 0);
  for_each_neighbour(table, node, by_share, nullptr,
                     [&](const auto& neighbour, float count) { sum.add(table.harm(own, neighbour), count); });
  return sum.total();
}

SlowdownSum SlowdownModel::contention_of(const Node& node, const Occupant& occupant) {
  SlowdownSum sum;
  if (!has_pairs_) return sum;
  const PairTable& table = pairs_on(node);
  if (table.is_modelled(occupant.cohort.slot)) {
    sum.add(SlowdownSource::kModel,
            modelled_excess(node, fleet_->census()[occupant.cohort.slot].name, node.resident_count()));
    return sum;
  }
  const auto own = member_of(table, node, occupant);
  if (const auto harm = table.harm_by_matrix(own, occupant.cohort, node)) {
    sum.add(*harm);
    return sum;
  }
  bool is_alone = true;
  for_each_neighbour(table, node, occupant.tenant != nullptr, &occupant, [&](const auto& neighbour, float count) {
    is_alone = false;
    sum.add(table.harm(own, neighbour), count);
  });
  if (is_alone) sum.add(table.own_source(own), 0);
  return sum;
}

SlowdownSum SlowdownModel::sum_of(const Node& node, const Occupant& occupant) {
  if (occupant.is_stopped()) return {};
  SlowdownSum sum = contention_of(node, occupant);
  if (occupant.tenant != nullptr && !occupant.tenant->is_set_aside)
    sum.add(SlowdownSource::kDemand, waiting_.excess_before(*node.demand, *occupant.tenant));
  if (node.demand) waiting_.shortages().add_before(sum, *node.demand, known_use_of(occupant.tenant));
  return sum;
}

SlowdownSum SlowdownModel::known_sum_of(const Node& node, const Occupant& occupant) {
  if (!remembers_ || occupant.place == SIZE_MAX) return sum_of(node, occupant);
  if (!known_) known_ = KnownSums::of(fleet_->rules_stamp(), indexes_->values);
  auto& sums = known_->on(node, [](auto& rows, std::size_t row) { rows[row].clear(); })[node.id % kPageRows];
  if (occupant.place >= sums.size()) sums.resize(std::max(occupant.place + 1, node.cohorts.size()));
  auto& known = sums[occupant.place];
  if (!known) known = sum_of(node, occupant);
  return *known;
}

Slowdown SlowdownModel::of_resident(const Node& node, const Occupant& occupant) {
  return sum_of(node, occupant).total();
}

Slowdown SlowdownModel::before_of(const Node& node, const Occupant& occupant) {
  return known_sum_of(node, occupant).total();
}

SlowdownTotal SlowdownModel::total_on(const Node& node) {
  SlowdownTotal total;
  for_each_occupant(node, [&](const Occupant& occupant) {
    const double excess = of_resident(node, occupant).value - 1.0;
    const auto count = static_cast<double>(occupant.cohort.count);
    const double busy = occupant.tenant != nullptr ? occupant.tenant->busy_cores : 0;
    total += {excess * count, count, excess * busy, busy};
  });
  return total;
}

SlowdownModel::Shift SlowdownModel::shift_of(const Node& node, const Occupant& occupant, std::optional<float> waiting) {
  const Tenant* tenant = occupant.tenant;
  const bool by_share = is_measured_with_newcomer(node);
  // A newcomer with samples of its own makes a silent node's use known. Its residents are guesses, alike by cohort.
  if (by_share && tenant == nullptr) {
    tenant = &*std::ranges::find_if(node.demand->tenants, [&](const Tenant& each) {
      return each.cohort.slot == occupant.cohort.slot && each.cohort.vcpus == occupant.cohort.vcpus;
    });
  }
  const SlowdownSum before = known_sum_of(node, occupant);
  SlowdownSum after = tenant == occupant.tenant ? before : contention_of(node, {occupant.cohort, tenant});
  if (by_share) after.raise_waiting(waiting ? *waiting : waiting_.excess_after(*node.demand, *tenant));
  if (node.demand) waiting_.shortages().add_after(after, *node.demand, known_use_of(tenant));
  if (!has_pairs_) return {before.total(), after.total()};

  const PairTable& table = pairs_on(node);
  const auto inflicted = table.harm(member_of(table, node, {occupant.cohort, tenant}),
                                    table.newcomer_on(node, by_share ? waiting_.newcomer_forecast() : nullptr));
  after.add(inflicted);
  // A record cannot tell one newcomer from another, so it speaks only where no pair does.
  if (inflicted.source == SlowdownSource::kUnknown && table.is_modelled(occupant.cohort.slot)) {
    const Symbol& name = fleet_->census()[occupant.cohort.slot].name;
    const std::int64_t residents = node.resident_count();
    after.add(SlowdownSource::kModel,
              modelled_excess(node, name, residents + 1) - modelled_excess(node, name, residents));
  }
  return {before.total(), after.total()};
}

float SlowdownModel::harm(const Node& node, const Occupant& sufferer, const Occupant& neighbour) {
  if (sufferer.is_stopped() || neighbour.is_stopped()) return 0;
  const float waiting = sufferer.tenant != nullptr
                            ? waiting_.excess_due_to(*node.demand, *sufferer.tenant, *neighbour.tenant) +
                                  waiting_.shortages().excess_due_to(*node.demand, *sufferer.tenant, *neighbour.tenant)
                            : 0;
  if (!has_pairs_) return waiting;
  const PairTable& table = pairs_on(node);
  if (!table.is_modelled(sufferer.cohort.slot))
    return waiting + table.harm(member_of(table, node, sufferer), member_of(table, node, neighbour)).excess;
  const std::int64_t residents = node.resident_count();
  return waiting + (modelled_excess(node, fleet_->census()[sufferer.cohort.slot].name, residents) /
                    static_cast<float>(std::max<std::int64_t>(residents - 1, 1)));
}

float SlowdownModel::burden(const Node& node, const Occupant& occupant) {
  const Tenant* tenant = occupant.tenant;
  float burden = tenant != nullptr ? (tenant->busy_cores * waiting_.excess_before(*node.demand, *tenant)) +
                                         waiting_.shortages().cost_due_to(*node.demand, *tenant)
                                   : 0;
  if (!has_pairs_) return burden;
  const PairTable& table = pairs_on(node);
  const auto own = member_of(table, node, occupant);
  for_each_neighbour(table, node, tenant != nullptr, &occupant, [&](const auto& other, float count) {
    burden += (table.harm(own, other).excess + table.harm(other, own).excess) * count;
  });
  return burden;
}

// The open rows for which sums over classes are not enough.
template <typename Visit>
void SlowdownModel::for_each_row_by_share(const NodePage& page, const Mask& open, Visit visit) {
  const auto counts_shares = [this](const Symbol& type) { return pairs_on(type).has_pairs_by_share(); };
  if (page.demand() == nullptr || std::ranges::none_of(page.distinct_types(), counts_shares)) return;
  for_each_row(measured_rows(page), [&](std::size_t row) {
    if (open[row] != 0) visit(row);
  });
}

SlowdownModel::PairSums SlowdownModel::pairs_by_share(const Node& node, const Rebates& rebates) {
  PairTable& table = pairs_on(node);
  const auto by_slot = rebates ? rebates(table) : std::span<const float>();
  const auto own = table.newcomer_on(node, waiting_.newcomer_forecast());
  const float suffers = table.is_modelled(own.party) ? 0 : 1;
  PairSums sums;
  for_each_neighbour(table, node, true, nullptr, [&](const auto& other, float /*count*/) {
    const auto suffered = table.harm(own, other);
    sums.harm += (suffers * suffered.excess) + table.harm(other, own).excess;
    // The rebate is priced for whole neighbours.
    if (rebates && !suffered.is_by_share) sums.rebate += by_slot[other.party] * (own.weight + other.weight) / 2;
  });
  return sums;
}

void SlowdownModel::find_excess(const NodePage& page, const Mask& open, Column<float>& out) {
  if (has_pairs_) for_each_table(page, out, [&](const PairTable& table, auto& sum) { table.add_suffered(page, sum); });
  const RowSet supplied = page.demand() != nullptr ? page.demand()->supplied : RowSet();
  for_each_row(history_ != nullptr ? ~RowSet() : measured_rows(page) | supplied, [&](std::size_t row) {
    if (open[row] != 0) out[row] = of_newcomer(*page.node(row)).value - 1;
  });
}

void SlowdownModel::find_pair_harm(const NodePage& page, const Mask& open, Column<float>& out, const Rebates& less) {
  for_each_table(page, out, [&](PairTable& table, auto& sum) {
    table.add_net_harm(page, less ? less(table) : std::span<const float>(), sum, blocks_of(open));
  });
  for_each_row_by_share(page, open, [&](std::size_t row) {
    const PairSums sums = pairs_by_share(*page.node(row), less);
    out[row] = sums.harm - sums.rebate;
  });
}

PerBlock<float> SlowdownModel::least_pair_harm(const NodePage& page, const Rebates& less) {
  PerBlock<float> least;
  least.fill(INFINITY);
  const auto lower_by = [&](PairTable& table) {
    if (page.demand() != nullptr && table.has_pairs_by_share()) return least.fill(-INFINITY);
    const PerBlock<float>& own = table.least_net_harm(page, less ? less(table) : std::span<const float>());
    for (std::size_t block = 0; block < kPageBlocks; ++block) least[block] = std::min(least[block], own[block]);
  };
  // Most fleets have one matrix for all types, and a page's types take long to fetch from memory.
  const auto& matrices = fleet_->matrices();
  if (matrices.empty() || (matrices.size() == 1 && matrices.last().first == kDefaultNodeType)) {
    lower_by(pairs_on(Symbol()));
  } else {
    for (const Symbol& type : page.distinct_types()) lower_by(pairs_on(type));
  }
  return least;
}

void SlowdownModel::find_pair_rebate(const NodePage& page, const Mask& open, Column<float>& out,
                                     const Rebates& rebates) {
  for_each_table(page, out, [&](PairTable& table, auto& sum) {
    table.add_pair_costs(page, rebates(table), sum, blocks_of(open));
  });
  for_each_row_by_share(page, open,
                        [&](std::size_t row) { out[row] = pairs_by_share(*page.node(row), rebates).rebate; });
}

void SlowdownModel::find_modelled_harm(const NodePage& page, const Mask& open, Column<float>& out) {
  const std::size_t index = history_->history().index_of(newcomer_->workload_class);
  for_each_table(page, out, [&](const PairTable& table, Column<float>& harm) {
    // A class with no record counts as the average one, unless a matrix or its levels know better.
    const bool has_pairs = table.matrix() != nullptr || (sources_.consulted.has(SlowdownSource::kLevels) &&
                                                         fleet_->levels_of(*newcomer_) != nullptr);
    if (!table.is_modelled(table.newcomer()) && has_pairs) return;
    for (NodeId row = 0; row < kPageRows; ++row) {
      const auto residents = static_cast<std::int64_t>(page.resident_counts()[row]);
      if (open[row] != 0) harm[row] = modelled_excess(page.first_id() + row, index, residents + 1);
    }
  });
}

bool knows_of_pairs(const Fleet& fleet) {
  return !fleet.matrices().empty() || !fleet.classes().empty() ||
         std::ranges::any_of(fleet.census(), &CensusEntry::levels);
}

bool knows_of_slowdown(const Fleet& fleet) {
  return fleet.typical_demand() != nullptr || fleet.overlays().find<HistoryMatches>() != nullptr ||
         knows_of_pairs(fleet);
}

Slowdown predicted_slowdown(const Fleet& fleet, const Consumer& consumer, const DegradationIndexes& indexes) {
  if (!knows_of_slowdown(fleet)) return {};
  SlowdownModel model(fleet, indexes);
  Slowdown worst{0};
  for (const auto& home : fleet.residences(consumer)) {
    const Slowdown here = model.of_resident(fleet.node(home.node), occupant_of(fleet, consumer, home));
    if (here.value > worst.value) worst = here;
  }
  return worst;
}

double mean_slowdown(const Fleet& fleet, const DegradationIndexes& indexes) {
  SlowdownModel model(fleet, indexes);
  SlowdownTotal total;
  fleet.for_each_node([&](const Node& node) { total += model.total_on(node); });
  return total.mean();
}

}  // namespace berth
