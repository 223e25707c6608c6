#include "models/pair_table.h"

#include "models/contention.h"

namespace berth {
namespace {

// Cells below 1 are real, but a sum of many would predict a run time of less than nothing.
constexpr float kLeastSlowdown = 0.1F;

float slowdown_of(float excess) { return std::max(1 + excess, kLeastSlowdown); }

}  // namespace

PairTable::PairTable(const Fleet& fleet, const Workload& newcomer, const SlowdownMatrix* matrix,
                     const DegradationIndexes& indexes, Judges judges)
    : fleet_(&fleet),
      matrix_(judges.consulted.matrix ? matrix : nullptr),
      indexes_(&indexes),
      judges_(judges),
      newcomer_weight_(weight(newcomer.vcpus())) {
  const std::size_t slots = fleet.census().size();
  parties_.reserve(slots + 1);
  for (const auto& entry : fleet.census()) add_party(entry.name, entry.levels());
  add_party(newcomer.workload_class, fleet.levels_of(newcomer));
  const std::size_t self = slots;
  suffered_.resize(slots);
  inflicted_.resize(slots);
  harm_.resize(slots);
  for (std::size_t slot = 0; slot < slots; ++slot) {
    suffered_[slot] = excess(self, slot) * weight(1);
    inflicted_[slot] = excess(slot, self) * newcomer_weight_;
    harm_[slot] = inflicted_[slot] + (scales() ? 0 : suffered_[slot]);
  }
}

void PairTable::add_party(const Symbol& workload_class, const Levels* levels) {
  parties_.push_back(
      {matrix_ != nullptr ? matrix_->index_of(workload_class) : 0, judges_.consulted.levels ? levels : nullptr});
}

std::size_t PairTable::add_party(const Symbol& workload_class) {
  add_party(workload_class, fleet_->levels_of({.workload_class = workload_class}));
  return parties_.size() - 1;
}

float PairTable::excess(std::size_t sufferer, std::size_t neighbour) const {
  const Party& a = parties_[sufferer];
  const Party& b = parties_[neighbour];
  const MatrixCell* cell = matrix_ != nullptr ? &matrix_->cell(a.index, b.index) : nullptr;
  if (a.levels != nullptr && b.levels != nullptr && (cell == nullptr || cell->source == CellSource::kEstimated)) {
    return judges_.charged.levels ? contention(*a.levels, *b.levels, *indexes_) : 0;
  }
  return cell != nullptr && judges_.charged.matrix ? cell->slowdown - 1 : 0;
}

float PairTable::weight(std::int64_t vcpus) const {
  return scales() ? static_cast<float>(vcpus) / matrix_->neighbour_vcpus() : 1;
}

float PairTable::pair_cost(const Cohort& a, const Cohort& b) const {
  return (excess(a.slot, b.slot) * weight(b.vcpus)) + (excess(b.slot, a.slot) * weight(a.vcpus));
}

float PairTable::summed_excess(const Node& node, std::size_t sufferer) const {
  float sum = 0;
  for (const auto& cohort : node.cohorts) {
    sum += excess(sufferer, cohort.slot) * weight(cohort.vcpus) * static_cast<float>(cohort.count);
  }
  return sum;
}

float PairTable::newcomer_slowdown(const Node& node) const { return slowdown_of(summed_excess(node, newcomer())); }

PairTable::Shift PairTable::resident_slowdown(const Node& node, const Cohort& cohort) const {
  const float now = summed_excess(node, cohort.slot) - (excess(cohort.slot, cohort.slot) * weight(cohort.vcpus));
  return {slowdown_of(now), slowdown_of(now + inflicted_[cohort.slot])};
}

void PairTable::add_suffered(const NodePage& page, Column<float>& out) const {
  page.residents().add_to(out, suffered_, scales() ? ClassMix::Weight::kPerVcpu : ClassMix::Weight::kEach);
}

void PairTable::add_harm(const NodePage& page, Column<float>& out) const {
  page.residents().add_to(out, harm_, ClassMix::Weight::kEach);
  if (scales()) add_suffered(page, out);
}

void PairTable::add_net_harm(const NodePage& page, std::span<const float> less_by_slot, Column<float>& out) {
  for (std::size_t slot = net_each_.size(); slot < harm_.size(); ++slot) {
    net_each_.push_back(harm_[slot] - (less_by_slot[slot] * (scales() ? newcomer_weight_ / 2 : 1)));
    if (scales()) net_per_vcpu_.push_back(suffered_[slot] - (less_by_slot[slot] * weight(1) / 2));
  }
  page.residents().add_to(out, net_each_, ClassMix::Weight::kEach);
  if (scales()) page.residents().add_to(out, net_per_vcpu_, ClassMix::Weight::kPerVcpu);
}

void PairTable::add_pair_costs(const NodePage& page, std::span<const float> by_slot, Column<float>& out) const {
  if (!scales()) {
    page.residents().add_to(out, by_slot, ClassMix::Weight::kEach);
    return;
  }
  // Half of a pair's cost grows with the resident's size, and half with the newcomer's.
  Column<float> per_vcpu{};
  Column<float> each{};
  page.residents().add_to(per_vcpu, by_slot, ClassMix::Weight::kPerVcpu);
  page.residents().add_to(each, by_slot, ClassMix::Weight::kEach);
  add_scaled(out, per_vcpu, weight(1) / 2);
  add_scaled(out, each, newcomer_weight_ / 2);
}

}  // namespace berth
