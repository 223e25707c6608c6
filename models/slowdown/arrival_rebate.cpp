#include "models/slowdown/arrival_rebate.h"

#include "models/slowdown/rebate.h"
#include "models/ts_dtw/history.h"

namespace berth {

ArrivalRebate::ArrivalRebate(const Question& question) : question_(&question) {
  for (const auto& wanted : question.workload.resources) {
    fill_ = std::max(fill_, static_cast<float>(question.fleet.fill(wanted.resource)));
  }
  constexpr float kFillSteps = 256;
  if (question.fleet.consumers().size() > kMostCountedExactly) fill_ = std::ceil(fill_ * kFillSteps) / kFillSteps;
}

std::vector<float> ArrivalRebate::by_slot(PairTable& table) const {
  const auto census = question_->fleet.census();
  const Symbol& own_class = question_->workload.workload_class;
  std::vector<float> rebates(census.size());
  if (table.matrix() == nullptr) return rebates;

  std::vector<std::size_t> parties;
  std::vector<float> running;
  const auto enlist = [&](std::size_t party, std::int64_t count) {
    parties.push_back(party);
    running.push_back(static_cast<float>(count));
  };
  const ClassSlot own_slot = question_->fleet.slot_of(own_class, question_->workload.measured_levels);
  enlist(own_slot,
         own_slot < census.size() ? census[own_slot].settled_count : 0);  // Past the census is the newcomer's party.
  for (std::size_t slot = 0; slot < census.size(); ++slot) {
    if (slot != own_slot && census[slot].count > 0) enlist(slot, census[slot].settled_count);
  }
  if (table.matrix()->size() <= kRebateMixClasses) {
    for (const auto& name : table.matrix()->classes()) {
      if (name != own_class && question_->fleet.slot_of(name) == census.size()) enlist(table.add_party(name), 0);
    }
  }
  const auto pair_cost = [&](std::size_t a, std::size_t b) {
    return table.excess(parties[a], parties[b]) + table.excess(parties[b], parties[a]);
  };
  const auto by_party = rebate_per_resident(pair_cost, running, 0, fill_);
  for (std::size_t at = 0; at < parties.size(); ++at) {
    if (parties[at] < rebates.size()) rebates[parties[at]] = by_party[at];
  }
  return rebates;
}

Cow<std::vector<float>> ArrivalRebate::remembered(PairTable& table) const {
  constexpr std::size_t kMostKept = 1024;
  const Fleet& fleet = question_->fleet;
  const Workload& workload = question_->workload;
  const ClassSlot slot = fleet.slot_of(workload.workload_class, workload.measured_levels);
  if (slot == fleet.census().size() || fleet.overlays().find<HistoryMatches>() != nullptr) return Cow(by_slot(table));
  // All that the rebate depends on: what changes seldom, and what differs between decisions.
  using Setting = std::tuple<std::uint32_t, std::uint32_t, PairSources, decltype(DegradationIndexes::values)>;
  thread_local Setting known_setting;
  thread_local std::map<std::tuple<ClassSlot, const SlowdownMatrix*, float>, Cow<std::vector<float>>> kept;
  const Setting setting(fleet.rules_stamp(), fleet.census_stamp(), table.sources(), question_->indexes.values);
  if (std::exchange(known_setting, setting) != setting || kept.size() > kMostKept) kept.clear();
  auto& rebates = kept[{slot, table.matrix(), fill_}];
  if (!rebates) rebates = Cow(by_slot(table));
  return rebates;
}

std::span<const float> ArrivalRebate::per_resident(PairTable& table) {
  auto& rebates = by_table_[&table];
  if (!rebates) rebates = remembered(table);
  return *rebates;
}

}  // namespace berth
