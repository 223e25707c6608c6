#include "service/planner/goals/shares.h"

namespace berth {
namespace {

// A fleet from Kubernetes counts its CPUs in thousandths.
constexpr double kCpusInAMilliCpu = 1e-3;

// Deviations below this count less. Otherwise a share that is exactly even would forbid every move in a large fleet.
constexpr double kTrifle = 0.005;

double wanted_cores(const Runnable& runnable, const Fleet& fleet) {
  return weighted_sum(runnable.mean, fleet.typical_demand()->weights);
}

}  // namespace

Portions amounts_of(const Fleet& fleet, const Consumer& consumer) {
  const Workload workload = consumer.workload();
  const auto amount = [&](const Symbol& resource) { return static_cast<double>(workload.amount(resource)); };
  Portions amounts{amount(kMemoryMb), amount(kVcpu) + amount(kPcpu) + (kCpusInAMilliCpu * amount(kMilliCpu)), 0};
  if (const auto forecast = fleet.forecast_of(workload)) {
    Runnable runnable;
    runnable.add(*forecast, forecast->cpus_with(workload.shared_cpus()));
    amounts[kLoadShare] = wanted_cores(runnable, fleet);
    const auto& memory = forecast->supplies[kMemorySupply];
    amounts[kInUseShare] = memory ? memory->mean : 0;
  }
  return amounts;
}

ShareTable::Row shares_of(const Fleet& fleet, NodeId id) {
  ShareTable::Row row;
  Portions capacity{};
  const auto add = [&](Dimension dimension, const Symbol& resource, double unit) {
    const ResourceColumns& columns = fleet.page_of(id).resource(resource);
    row.used[dimension] += unit * columns.used[id % kPageRows];
    capacity[dimension] += unit * columns.capacity[id % kPageRows];
  };
  add(kMemoryShare, kMemoryMb, 1);
  add(kVcpuShare, kVcpu, 1);
  add(kVcpuShare, kPcpu, 1);
  add(kVcpuShare, kMilliCpu, kCpusInAMilliCpu);
  if (const auto& demand = fleet.node(id).demand) {
    row.used[kLoadShare] = wanted_cores(demand->runnable, fleet);
    capacity[kLoadShare] = fleet.page_of(id).cores()[id % kPageRows];
    // An empty node has no workload to report, but is no less known for that.
    if (const SupplyLoad& memory = demand->supplies[kMemorySupply]; memory.is_known() || demand->tenants.empty()) {
      capacity[kInUseShare] = memory.capacity;
      row.used[kInUseShare] = memory.sums ? weighted_sum(memory.sums->mean, demand->weights()) * memory.capacity : 0;
    }
  }
  for (std::size_t at = 0; at < kDimensions; ++at) row.per_capacity[at] = capacity[at] > 0 ? 1 / capacity[at] : 0;
  return row;
}

ShareTable::ShareTable(const Fleet& fleet, const NodeSet& nodes) : rows_(fleet.pages().size() * kPageRows) {
  nodes.for_each([this](NodeId id) { nodes_.push_back(id); });
  for (const NodeId id : nodes_) count(rows_[id] = shares_of(fleet, id), 1);
}

double ShareTable::deviation_with(std::size_t dimension, double sum, double squares) const {
  const double nodes = std::max(counts_[dimension], 1.0);
  const double variance = std::max((squares * nodes) - (sum * sum), 0.0) / (nodes * nodes);
  return std::sqrt(variance + (kTrifle * kTrifle)) - kTrifle;
}

void ShareTable::count(const Row& row, double sign) {
  for (std::size_t at = 0; at < kDimensions; ++at) {
    counts_[at] += row.per_capacity[at] > 0 ? sign : 0;
    sums_[at] += sign * row.share(at);
    squares_[at] += sign * row.share(at) * row.share(at);
    deviations_[at] = deviation_with(at, sums_[at], squares_[at]);
  }
}

double ShareTable::gain(const Portions& amounts, NodeId from, NodeId to) const {
  double fall = 0;
  for (std::size_t at = 0; at < kDimensions; ++at) {
    const double less = amounts[at] * rows_[from].per_capacity[at];
    const double more = amounts[at] * rows_[to].per_capacity[at];
    const double squares = (less * (less - (2 * rows_[from].share(at)))) + (more * (more + (2 * rows_[to].share(at))));
    fall += deviations_[at] - deviation_with(at, sums_[at] - less + more, squares_[at] + squares);
  }
  return fall;
}

void ShareTable::move(const Portions& amounts, NodeId from, NodeId to) {
  for (const auto& [node, sign] : {std::pair(from, -1.0), std::pair(to, 1.0)}) {
    count(rows_[node], -1);
    for (std::size_t at = 0; at < kDimensions; ++at) rows_[node].used[at] += sign * amounts[at];
    count(rows_[node], 1);
  }
}

}  // namespace berth
