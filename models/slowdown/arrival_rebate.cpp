#include "models/slowdown/arrival_rebate.h"

#include "models/slowdown/rebate.h"

namespace berth {

ArrivalRebate::ArrivalRebate(const Question& question) : question_(&question) {
  for (const auto& wanted : question.workload.resources) {
    fill_ = std::max(fill_, static_cast<float>(question.fleet.fill(wanted.resource)));
  }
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
  enlist(own_slot, own_slot < census.size() ? census[own_slot].count : 0);  // Past the census is the newcomer's party.
  for (std::size_t slot = 0; slot < census.size(); ++slot) {
    if (slot != own_slot && census[slot].count > 0) enlist(slot, census[slot].count);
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

std::span<const float> ArrivalRebate::per_resident(PairTable& table) {
  auto found = by_table_.find(&table);
  if (found == by_table_.end()) found = by_table_.emplace(&table, by_slot(table)).first;
  return found->second;
}

}  // namespace berth
