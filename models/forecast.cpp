#include "models/forecast.h"

namespace berth {

PairTable& Forecast::table_for(const Symbol& node_type) {
  if (last_table_ != nullptr && node_type.id() == last_type_) return *last_table_;
  const SlowdownMatrix* matrix = judges_.consulted.matrix ? question_->fleet.matrix_for(node_type) : nullptr;
  auto found = std::ranges::find(tables_, matrix, [](const auto& table) { return table->matrix(); });
  if (found == tables_.end()) {
    found = tables_.insert(
        found, std::make_shared<PairTable>(question_->fleet, question_->workload, matrix, question_->indexes, judges_));
  }
  last_type_ = node_type.id();
  last_table_ = found->get();
  return *last_table_;
}

bool knows_of_interference(const Fleet& fleet) {
  return !fleet.matrices().empty() || !fleet.classes().empty() ||
         std::ranges::any_of(fleet.census(), &CensusEntry::levels);
}

float predicted_slowdown(const Fleet& fleet, const Consumer& consumer, const DegradationIndexes& indexes) {
  if (!knows_of_interference(fleet)) return 1;
  const Workload nobody;
  float worst = 0;
  for (const auto& home : fleet.residences(consumer)) {
    const Node& node = fleet.node(home.node);
    const PairTable table(fleet, nobody, fleet.matrix_for(node.root().type), indexes, {});
    worst = std::max(worst, table.resident_slowdown(node, {fleet.slot_of(consumer), home.vcpus}).before);
  }
  return worst;
}

}  // namespace berth
