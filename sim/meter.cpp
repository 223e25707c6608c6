#include "sim/meter.h"

#include <cmath>

#include "models/qoe/forecast.h"

namespace berth::sim {
namespace {

constexpr double kSamples = 240;
constexpr double kBinsPerUnit = 1000;
// Matrices hold floats, so a workload exactly at its limit may seem a little past it.
constexpr double kRoundingSlack = 1e-5;

double cpus_of(const Node& node) {
  std::int64_t cpus = 0;
  for (const auto& provider : node.providers) {
    for (const auto& inventory : provider->inventories) cpus += cpus_in(inventory.resource, inventory.total);
  }
  return static_cast<double>(cpus);
}

}  // namespace

void Totals::add(const Totals& other, double times) {
  workloads += other.workloads * times;
  slowdown += other.slowdown * times;
  misses += other.misses * times;
  nodes_in_use += other.nodes_in_use * times;
  watts += other.watts * times;
}

Meter::Meter(const Fleet& fleet, const Yardstick& yardstick, double duration_s)
    : fleet_(&fleet), yardstick_(&yardstick), duration_s_(duration_s), readings_(fleet.pages().size() * kPageRows) {
  fleet.for_each_node([this](const Node& node) { touch(node.id); });
}

bool Meter::misses_objective(const Cohort& cohort, double slowdown) const {
  const WorkloadClass* declared = fleet_->census()[cohort.slot].declared.get();
  QoeObjective objective;
  if (declared != nullptr && !declared->qoe_curve.empty()) {
    objective = {declared, cohort.limits};
    if (objective.shortfall(qoe_at(declared->qoe_curve, static_cast<float>(slowdown))) > 0) return true;
  }
  if (cohort.limits.max_slowdown > 0) return slowdown > cohort.limits.max_slowdown + kRoundingSlack;
  return objective.bound <= 0 && slowdown > yardstick_->tolerated_slowdown + kRoundingSlack;
}

Meter::Reading Meter::read(const Node& node) const {
  const PowerModel& power = yardstick_->power;
  Reading reading{.since_s = now_s_, .totals = {.watts = cpus_of(node) > 0 ? power.empty_watts : 0}};
  if (node.cohorts.empty()) return reading;
  const auto slowdowns = yardstick_->truth.slowdowns(*fleet_, node);
  double vcpus = 0;
  for (std::size_t at = 0; at < slowdowns.size(); ++at) {
    const Cohort& cohort = node.cohorts[at];
    const auto count = static_cast<double>(cohort.count);
    reading.totals.add({1, slowdowns[at], misses_objective(cohort, slowdowns[at]) ? 1.0 : 0.0}, count);
    reading.counts.emplace_back(std::llround(slowdowns[at] * kBinsPerUnit), count);
    vcpus += count * static_cast<double>(cohort.vcpus);
  }
  reading.totals.nodes_in_use = 1;
  const double load = std::min(vcpus / std::max(cpus_of(node), 1.0), 1.0);
  reading.totals.watts = power.idle_watts + ((power.peak_watts - power.idle_watts) * load);
  return reading;
}

void Meter::close(const Reading& reading) {
  for (const auto& [bin, count] : reading.counts) seconds_by_slowdown_[bin] += count * (now_s_ - reading.since_s);
}

void Meter::advance(double to_s) {
  if (to_s <= now_s_) return;
  for (const NodeId id : touched_) {
    Reading& reading = readings_[id];
    close(reading);
    current_.add(reading.totals, -1);
    reading = read(fleet_->node(id));
    current_.add(reading.totals, 1);
  }
  touched_.clear();
  measures_.integral.add(current_, to_s - now_s_);
  auto& samples = measures_.samples;
  const auto next_sample_s = [&] { return duration_s_ * (static_cast<double>(samples.size()) + 0.5) / kSamples; };
  while (next_sample_s() < to_s) samples.emplace_back(next_sample_s(), current_);
  now_s_ = to_s;
}

Measures Meter::finish() {
  advance(duration_s_);
  for (const auto& reading : readings_) close(reading);
  double below = 0;
  for (const auto& [bin, seconds] : std::map(seconds_by_slowdown_.begin(), seconds_by_slowdown_.end())) {
    measures_.p95_slowdown = static_cast<double>(bin) / kBinsPerUnit;
    below += seconds;
    if (below >= 0.95 * measures_.integral.workloads) break;
  }
  return std::move(measures_);
}

}  // namespace berth::sim
