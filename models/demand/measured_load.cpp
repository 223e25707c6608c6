#include "models/demand/measured_load.h"

#include <cmath>

namespace berth {
namespace {

float sum_cpus(const NodePage& page, std::size_t row, Column<float> ResourceColumns::* column) {
  const auto of = [&](const Symbol& resource) { return (page.resource(resource).*column)[row]; };
  return of(kVcpu) + of(kPcpu) + (of(kMilliCpu) / 1000);
}

bool is_same_sample(const MeasuredLoad::Reading& a, const MeasuredLoad::Reading& b) {
  return a.time == b.time && a.cpu == b.cpu;
}

}  // namespace

float claimed_cpus(const NodePage& page, std::size_t row) { return sum_cpus(page, row, &ResourceColumns::used); }

Column<float> claimed_cpus(const NodePage& page) {
  Column<float> claimed = page.resource(kVcpu).used;
  add_scaled(claimed, page.resource(kPcpu).used, 1);
  add_scaled(claimed, page.resource(kMilliCpu).used, 1.0F / 1000);
  return claimed;
}

float cpus_asked(const Workload& workload) {
  return static_cast<float>(workload.amount(kVcpu) + workload.amount(kPcpu)) +
         (static_cast<float>(workload.amount(kMilliCpu)) / 1000);
}

float physical_cores(const Node& node) {
  Workload whole;
  float cores = 0;
  for (const auto& provider : node.providers) {
    whole.resources.clear();
    for (const auto& inventory : provider->inventories)
      whole.resources.push_back({inventory.resource, inventory.total});
    cores += cpus_asked(whole);
  }
  return std::max(cores, 1e-3F);
}

const MeasuredLoad& measured_load(const Fleet& fleet) {
  static const MeasuredLoad none;
  const auto* measured = fleet.overlays().find<MeasuredLoad>();
  return measured != nullptr ? *measured : none;
}

MeasuredLoad::Estimate MeasuredLoad::estimate(const Fleet& fleet, const NodePage& page, std::size_t row) const {
  const float claimed = claimed_cpus(page, row);
  if (const Reading* known = reading(fleet, page.first_id() + static_cast<NodeId>(row))) {
    const float pressure = std::isnan(known->pressure) ? mean_pressure_ : known->pressure;
    if (claimed >= known->covered) {
      return {known->cpu + ((claimed - known->covered) / known->cores), pressure, known->cores};
    }
    // Those that left took their part of the load along, but no more than their CPUs could have made.
    const float gone = known->covered - claimed;
    const float relief = std::min(known->cpu * gone / known->covered, gone / known->cores);
    return {known->cpu - relief, pressure * claimed / known->covered, known->cores};
  }
  const std::size_t at = page.first_id() / kPageRows;
  const float covered = at < claimed_at_last_sample_.size() && !is_empty() ? (*claimed_at_last_sample_[at])[row] : 0;
  const float cores = std::max(sum_cpus(page, row, &ResourceColumns::capacity), 1.0F);
  return {mean_cpu_ + (std::max(claimed - covered, 0.0F) / cores), mean_pressure_, cores};
}

void MeasuredLoad::record(const Fleet& fleet, std::span<const Reading> readings) {
  if (readings_.is_behind(fleet)) sweep(fleet, -INFINITY);
  bool has_news = false;
  for (const Reading& fresh : readings) {
    const Node* node = fleet.tree_of(fresh.node);
    if (node == nullptr) continue;
    const Reading* last = reading(fleet, node->id);
    if (last != nullptr && (!fresh.replaces(*last) || is_same_sample(fresh, *last))) continue;
    readings_.set(*node, fresh);
    has_news = true;
  }
  if (!has_news) return;
  claimed_at_last_sample_.clear();
  for (const auto& page : fleet.pages()) claimed_at_last_sample_.emplace_back(claimed_cpus(*page));
  sum_up();
}

bool MeasuredLoad::needs_sweep(const Fleet& fleet, double cutoff) const {
  return !is_empty() && (oldest_ < cutoff || readings_.is_behind(fleet));
}

void MeasuredLoad::sweep(const Fleet& fleet, double cutoff) {
  readings_.sweep(fleet, [cutoff](const Reading& known) { return known.time < cutoff; });
  sum_up();
}

void MeasuredLoad::sum_up() {
  double cpu = 0;
  double pressure = 0;
  double pressured = 0;
  known_ = 0;
  oldest_ = INFINITY;
  readings_.for_each([&](const Reading& known) {
    ++known_;
    oldest_ = std::min(oldest_, known.time);
    cpu += known.cpu;
    if (std::isnan(known.pressure)) return;
    ++pressured;
    pressure += known.pressure;
  });
  mean_cpu_ = static_cast<float>(cpu / std::max(static_cast<double>(known_), 1.0));
  mean_pressure_ = static_cast<float>(pressure / std::max(pressured, 1.0));
}

}  // namespace berth
