#include "models/slowdown/pair_table.h"

#include "models/slowdown/term.h"
#include "models/ts_dtw/history.h"

namespace berth {
namespace {

// Pairs are measured on a host that the two divide between them, so half a host makes a whole neighbour.
float neighbour_share(float busy_cores, float device_share, const NodeDemand& node) {
  return std::min(2 * std::max(node.cores > 0 ? busy_cores / node.cores : 1, device_share), 1.0F);
}

unsigned charged_by_terms(const DemandForecast& forecast, const NodeDemand& node) {
  const auto is_charged = [&](Supply supply) {
    return forecast.supplies[supply] && node.supplies[supply].peak > kTransferKnee;
  };
  return Contention::kCpu | (is_charged(kNetworkSupply) ? Contention::kNetwork : 0) |
         (is_charged(kDiskSupply) ? Contention::kDisk : 0);
}

}  // namespace

PairTable::PairTable(const Fleet& fleet, const Workload& newcomer, const SlowdownMatrix* matrix,
                     const DegradationIndexes& indexes, PairSources sources)
    : fleet_(&fleet),
      matrix_(sources.consulted.has(SlowdownSource::kMatrix) ? matrix : nullptr),
      history_(sources.consulted.has(SlowdownSource::kModel) ? fleet.overlays().find<HistoryMatches>() : nullptr),
      contention_(indexes),
      sources_(sources),
      charges_matrix_(matrix_ != nullptr && sources.charged.has(SlowdownSource::kMatrix)),
      newcomer_weight_(weight(newcomer.vcpus())),
      newcomer_cpus_(newcomer.sampled_cpus()) {
  const std::size_t slots = fleet.census().size();
  parties_.reserve(slots + 1);
  for (const auto& entry : fleet.census()) add_party(entry.name, entry.levels());
  add_party(newcomer.workload_class, fleet.levels_of(newcomer));
  const std::size_t self = slots;
  has_pairs_by_share_ = parties_[self].levels != nullptr || (matrix_ != nullptr && !is_listed(self));
  suffered_.resize(slots);
  harm_.resize(slots);
  for (std::size_t slot = 0; slot < slots; ++slot) {
    suffered_[slot] = is_modelled(self) ? 0 : excess(self, slot) * weight(1);
    harm_[slot] = inflicted(slot) + (scales() ? 0 : suffered_[slot]);
    lists_all_ &= is_listed(slot) || fleet.census()[slot].count == 0;
  }
  has_pairs_by_share_ |= matrix_ != nullptr && !lists_all_;
}

bool PairTable::has_measured_row(std::size_t index) const {
  for (std::size_t column = 0; matrix_ != nullptr && column < matrix_->size(); ++column) {
    if (matrix_->cell(index, column).source != CellSource::kEstimated) return true;
  }
  return false;
}

void PairTable::add_party(const Symbol& workload_class, const Levels* levels) {
  const std::size_t index = matrix_ != nullptr ? matrix_->index_of(workload_class) : 0;
  const bool has_records =
      history_ != nullptr && history_->history().index_of(workload_class) < history_->history().class_count();
  parties_.push_back({index, sources_.consulted.has(SlowdownSource::kLevels) ? levels : nullptr,
                      has_records && !has_measured_row(index)});
}

std::size_t PairTable::add_party(const Symbol& workload_class) {
  add_party(workload_class, fleet_->levels_of({.workload_class = workload_class}));
  return parties_.size() - 1;
}

SlowdownSource PairTable::own_source(const Member& member) const {
  if (is_listed(member.party)) return SlowdownSource::kMatrix;
  return member.levels != nullptr ? SlowdownSource::kLevels : SlowdownSource::kUnknown;
}

PairTable::Member PairTable::member(const Cohort& cohort) const {
  return {cohort.slot, parties_[cohort.slot].levels, weight(cohort.vcpus)};
}

PairTable::Member PairTable::member(const Tenant& tenant, const NodeDemand& node) const {
  Member sized = member(tenant.cohort);
  if (tenant.measured_levels && sources_.consulted.has(SlowdownSource::kLevels))
    sized.levels = &*tenant.measured_levels;
  sized.share = neighbour_share(tenant.busy_cores, tenant.device_share, node);
  sized.forecast = charged_by_terms(*tenant.forecast, node);
  return sized;
}

PairTable::Member PairTable::newcomer_on(const Node& node, const DemandForecast* forecast) const {
  Member own{newcomer(), parties_[newcomer()].levels, newcomer_weight_};
  if (forecast == nullptr) return own;
  own.share = neighbour_share(newcomer_cpus_ * forecast->mean_use, forecast->device_share, *node.demand);
  own.forecast = charged_by_terms(*forecast, *node.demand);
  return own;
}

PairTable::Harm PairTable::harm(const Member& sufferer, const Member& neighbour) const {
  const auto charged = [&](SlowdownSource source, float excess, bool by_share) {
    return Harm{sources_.charged.has(source) ? excess * (by_share ? neighbour.share : neighbour.weight) : 0, source,
                by_share};
  };
  const bool has_share = neighbour.share >= 0;
  const MatrixCell* cell =
      matrix_ != nullptr ? &matrix_->cell(parties_[sufferer.party].index, parties_[neighbour.party].index) : nullptr;
  if (sufferer.levels != nullptr && neighbour.levels != nullptr &&
      (cell == nullptr || cell->source == CellSource::kEstimated)) {
    // Where a shortage is worked out from demand, that resource's level would charge for it again.
    const unsigned left_out = sources_.consulted.has(SlowdownSource::kDemand)
                                  ? neighbour.forecast & (sufferer.forecast | Contention::kCpu)
                                  : 0;
    return charged(SlowdownSource::kLevels, contention_.between(*sufferer.levels, *neighbour.levels, left_out),
                   has_share);
  }
  if (cell == nullptr) return {};
  // A matrix says how its own classes' neighbours count. For any other class, its cell is only an average.
  return charged(SlowdownSource::kMatrix, cell->slowdown - 1,
                 has_share && !(is_listed(sufferer.party) && is_listed(neighbour.party)));
}

std::optional<PairTable::Harm> PairTable::harm_by_matrix(const Member& sufferer, const Cohort& own,
                                                         const Node& node) const {
  if (sufferer.levels != nullptr) return std::nullopt;
  if (matrix_ == nullptr) return Harm{};
  if (!lists_all_ || !charges_matrix_) return std::nullopt;
  const MatrixCell* row = &matrix_->cell(parties_[sufferer.party].index, 0);
  const bool by_size = scales();
  bool skips = true;
  float sum = 0;
  for (const Cohort& cohort : node.cohorts) {
    const bool is_own = skips && cohort.slot == own.slot && cohort.vcpus == own.vcpus;
    skips &= !is_own;
    const std::int64_t units = (cohort.count - (is_own ? 1 : 0)) * (by_size ? cohort.vcpus : 1);
    sum += (row[parties_[cohort.slot].index].slowdown - 1) * static_cast<float>(units);
  }
  return Harm{sum * weight(1), SlowdownSource::kMatrix};
}

float PairTable::weight(std::int64_t vcpus) const {
  return scales() ? static_cast<float>(vcpus) / matrix_->neighbour_vcpus() : 1;
}

float PairTable::pair_cost(const Cohort& a, const Cohort& b) const {
  return (excess(a.slot, b.slot) * weight(b.vcpus)) + (excess(b.slot, a.slot) * weight(a.vcpus));
}

void PairTable::add_suffered(const NodePage& page, Column<float>& out) const {
  page.residents().add_to(out, suffered_, scales() ? ClassMix::Weight::kPerVcpu : ClassMix::Weight::kEach);
}

void PairTable::add_harm(const NodePage& page, Column<float>& out) const {
  page.residents().add_to(out, harm_, ClassMix::Weight::kEach);
  if (scales()) add_suffered(page, out);
}

void PairTable::find_net_factors(std::span<const float> less_by_slot) {
  if (!net_.empty()) return;
  const std::size_t slots = harm_.size();
  net_.resize(scales() ? 2 * slots : slots);
  for (std::size_t slot = 0; slot < slots; ++slot) {
    const float less = less_by_slot.empty() ? 0 : less_by_slot[slot];
    net_[slot] = harm_[slot] - (less * (scales() ? newcomer_weight_ / 2 : 1));
    if (scales()) net_[slots + slot] = suffered_[slot] - (less * weight(1) / 2);
  }
}

void PairTable::add_net_harm(const NodePage& page, std::span<const float> less_by_slot, Column<float>& out,
                             BlockSet blocks) {
  find_net_factors(less_by_slot);
  page.residents().add_to(out, net_, ClassMix::Weight::kEach, blocks);
  if (scales()) page.residents().add_to(out, std::span(net_).subspan(harm_.size()), ClassMix::Weight::kPerVcpu, blocks);
}

const PerBlock<float>& PairTable::least_net_harm(const NodePage& page, std::span<const float> less_by_slot) {
  if (!floors_) {
    find_net_factors(less_by_slot);
    std::vector<float> key = net_;
    key.push_back(scales() ? 1 : 0);
    floors_ = PageFloors::of(key);
  }
  return floors_->on(page,
                     [&](Column<float>& costs, BlockSet blocks) { add_net_harm(page, less_by_slot, costs, blocks); });
}

void PairTable::add_pair_costs(const NodePage& page, std::span<const float> by_slot, Column<float>& out,
                               BlockSet blocks) const {
  if (!scales()) {
    page.residents().add_to(out, by_slot, ClassMix::Weight::kEach, blocks);
    return;
  }
  // Half of a pair's cost grows with the resident's size, and half with the newcomer's.
  Column<float> per_vcpu{};
  Column<float> each{};
  page.residents().add_to(per_vcpu, by_slot, ClassMix::Weight::kPerVcpu, blocks);
  page.residents().add_to(each, by_slot, ClassMix::Weight::kEach, blocks);
  add_scaled(out, per_vcpu, weight(1) / 2);
  add_scaled(out, each, newcomer_weight_ / 2);
}

}  // namespace berth
