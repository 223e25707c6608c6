#include "models/load_picture.h"

#include <cmath>

namespace berth {
namespace {

float sum_cpus(const NodePage& page, std::size_t row, Column<float> ResourceColumns::* column) {
  const auto of = [&](const Symbol& resource) { return (page.resource(resource).*column)[row]; };
  return of(kVcpu) + of(kPcpu) + (of(kMilliCpu) / 1000);
}

bool is_same_sample(const LoadPicture::Reading& a, const LoadPicture::Reading& b) {
  return a.time == b.time && a.cpu == b.cpu;
}

}  // namespace

float claimed_cpus(const NodePage& page, std::size_t row) { return sum_cpus(page, row, &ResourceColumns::used); }

float cpus_asked(const Workload& workload) {
  return static_cast<float>(workload.amount(kVcpu) + workload.amount(kPcpu)) +
         (static_cast<float>(workload.amount(kMilliCpu)) / 1000);
}

const LoadPicture& load_picture(const Fleet& fleet) {
  static const LoadPicture none;
  const auto* picture = fleet.overlays().find<LoadPicture>();
  return picture != nullptr ? *picture : none;
}

const LoadPicture::Reading* LoadPicture::reading(const Fleet& fleet, NodeId id) const {
  if (id / kPageRows >= pages_.size() || !pages_[id / kPageRows]) return nullptr;
  const Reading& found = (*pages_[id / kPageRows])[id % kPageRows];
  if (std::isnan(found.cpu)) return nullptr;
  if (nodes_removed_ == fleet.nodes_removed()) return &found;
  // Another node may have taken the row.
  const Node* node = fleet.tree_of(found.node);
  return node != nullptr && node->id == id ? &found : nullptr;
}

LoadPicture::Estimate LoadPicture::estimate(const Fleet& fleet, const NodePage& page, std::size_t row) const {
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

void LoadPicture::record(const Fleet& fleet, std::span<const Reading> readings) {
  if (nodes_removed_ != fleet.nodes_removed()) sweep(fleet, -INFINITY);
  pages_.resize(fleet.pages().size());
  bool has_news = false;
  for (const Reading& fresh : readings) {
    const Node* node = fleet.tree_of(fresh.node);
    if (node == nullptr) continue;
    const Reading* last = reading(fleet, node->id);
    if (last != nullptr && (fresh.time < last->time || is_same_sample(fresh, *last))) continue;
    pages_[node->id / kPageRows].edit()[node->id % kPageRows] = fresh;
    has_news = true;
  }
  if (!has_news) return;
  claimed_at_last_sample_.clear();
  for (const auto& page : fleet.pages()) {
    Column<float> claimed = page->resource(kVcpu).used;
    add_scaled(claimed, page->resource(kPcpu).used, 1);
    add_scaled(claimed, page->resource(kMilliCpu).used, 1.0F / 1000);
    claimed_at_last_sample_.emplace_back(claimed);
  }
  sum_up();
}

bool LoadPicture::needs_sweep(const Fleet& fleet, double cutoff) const {
  return !is_empty() && (oldest_ < cutoff || nodes_removed_ != fleet.nodes_removed());
}

void LoadPicture::sweep(const Fleet& fleet, double cutoff) {
  for (NodeId id = 0; id < pages_.size() * kPageRows; ++id) {
    auto& page = pages_[id / kPageRows];
    if (!page || std::isnan((*page)[id % kPageRows].cpu)) continue;
    const Reading* known = reading(fleet, id);
    if (known == nullptr || known->time < cutoff) page.edit()[id % kPageRows] = {};
  }
  nodes_removed_ = fleet.nodes_removed();
  sum_up();
}

void LoadPicture::sum_up() {
  double cpu = 0;
  double pressure = 0;
  double pressured = 0;
  known_ = 0;
  oldest_ = INFINITY;
  for (const auto& page : pages_) {
    if (!page) continue;
    for (const Reading& known : *page) {
      if (std::isnan(known.cpu)) continue;
      ++known_;
      oldest_ = std::min(oldest_, known.time);
      cpu += known.cpu;
      if (std::isnan(known.pressure)) continue;
      ++pressured;
      pressure += known.pressure;
    }
  }
  mean_cpu_ = static_cast<float>(cpu / std::max(static_cast<double>(known_), 1.0));
  mean_pressure_ = static_cast<float>(pressure / std::max(pressured, 1.0));
}

}  // namespace berth
