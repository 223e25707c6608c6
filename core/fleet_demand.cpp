// Keeping each node's demand true.
#include "core/fleet.h"

namespace berth {

float shared_cores(const Node& node) {
  float cores = 0;
  for (const auto& provider : node.providers) {
    for (const auto& inventory : provider->inventories) cores += shared_cpus_in(inventory.resource, inventory.total);
  }
  return cores;
}

float shared_cpus(const Node& node, const Consumer& consumer) {
  float cpus = 0;
  for (const auto& [provider, resource, amount] : consumer.allocations) {
    const float part = shared_cpus_in(resource, amount);
    if (part > 0 && node.provider(provider) != nullptr) cpus += part;
  }
  // Samples are per cent of whole CPUs, since a pod may use more than the fraction that it requests.
  return std::ceil(cpus);
}

Inventory summed_inventory(const Node& node, const Symbol& resource) {
  Inventory sum{resource};
  for (const auto& provider : node.providers) {
    if (const Inventory* each = provider->inventory(resource)) {
      sum.total += each->total;
      sum.reserved += each->reserved;
    }
  }
  return sum;
}

std::int64_t amount_on(const Node& node, const Consumer& consumer, const Symbol& resource) {
  std::int64_t sum = 0;
  for (const Allocation& each : consumer.allocations) {
    if (each.resource == resource && node.provider(each.provider) != nullptr) sum += each.amount;
  }
  return sum;
}

Cow<DemandForecast> Fleet::forecast_of(const Workload& workload) const {
  if (!typical_demand_) return {};
  if (workload.constraints.stopped) return Cow(DemandForecast());
  const auto* known =
      forecasts_.find(workload.uuid != Uuid() ? workload.uuid : Uuid::parse(workload.name).value_or(Uuid()));
  return known != nullptr ? resized(*known, workload.sampled_cpus()) : typical_demand_->like(workload.likeness());
}

void Fleet::set_forecast(const Uuid& workload, Cow<DemandForecast> forecast) {
  forecast ? forecasts_.set(workload, std::move(forecast)) : forecasts_.erase(workload);
}

void Fleet::set_samples_aside(const Uuid& subject, Timestamp last_sample) {
  last_sample > 0 ? set_aside_.set(subject, last_sample) : set_aside_.erase(subject);
}

void Fleet::set_typical_demand(Cow<TypicalDemand> typical) {
  if (std::exchange(typical_demand_, std::move(typical))) return;
  for (NodeId id = 0; id < node_limit_; ++id) {
    if (page_of(id).node(id % kPageRows) != nullptr) renew_demand(id, {});
  }
}

void Fleet::take_derived(const Fleet& other, const std::function<bool(const std::string& kind)>& is_own) {
  matrices_ = other.matrices_;
  rules_stamp_ = other.rules_stamp_;
  overlays_ = other.overlays_;
  typical_demand_ = other.typical_demand_;
  forecasts_ = other.forecasts_;
  set_aside_ = other.set_aside_;
  other.documents_.for_each([&](const std::string& kind, const Documents& documents) {
    if (!is_own(kind)) documents_.set(kind, documents);
  });
}

void Fleet::renew_demand(NodeId id, NodeEvidence evidence) {
  if (!typical_demand_) return;
  Node& node = edit_node(id);
  node.demand = Cow(NodeDemand{.evidence = std::move(evidence), .typical = typical_demand_});
  NodeDemand& demand = node.demand.edit();
  if (demand.evidence.background) demand.runnable.add(*demand.evidence.background, shared_cores(node));
  const Hardware& hardware = node.root().hardware;
  const Inventory memory = summed_inventory(node, kMemoryMb);
  demand.threads = shared_cores(node);
  demand.threads_per_core = std::max(static_cast<float>(hardware.threads_per_core), 1.0F);
  const BySupply<std::int64_t> stated{memory.total - memory.reserved, hardware.network_bytes, hardware.disk_bytes};
  for (const Supply supply : kSupplies) {
    SupplyLoad& load = demand.supplies[supply];
    load.capacity =
        demand.evidence.bandwidth[supply] > 0 ? demand.evidence.bandwidth[supply] : static_cast<float>(stated[supply]);
    if (const auto& own = demand.evidence.own_use[supply]) load.add(*own);
  }
  demand.tenants.reserve(node.consumers.size());
  node.consumers.for_each([&](const Uuid& /*uuid*/, const Cow<Consumer>& consumer) {
    if (consumer->constraints().stopped) return;
    for (const Residence& home : residences(*consumer)) {
      if (home.node == id) count_tenant(node, *consumer, {slot_of(*consumer), home.vcpus, {}, 1});
    }
  });
  refresh_demand(id);
}

void Fleet::count_tenant(Node& node, const Consumer& consumer, const Cohort& change) {
  NodeDemand& demand = node.demand.edit();
  const auto count = [&](const Tenant& tenant) {
    demand.runnable.add(*tenant.forecast, tenant.cpus, static_cast<float>(change.count));
    demand.own_forecasts += tenant.forecast->is_own ? change.count : 0;
    demand.supplies[kMemorySupply].guessed += static_cast<double>(change.count) * tenant.guessed_mb;
    for (const Supply supply : kSupplies) {
      if (const auto& use = tenant.forecast->supplies[supply])
        demand.supplies[supply].add(*use, static_cast<float>(change.count));
    }
  };
  if (change.count < 0) {
    const auto leaving = std::ranges::find(demand.tenants, consumer.uuid, &Tenant::uuid);
    count(*leaving);
    *leaving = std::move(demand.tenants.back());
    demand.tenants.pop_back();
    return;
  }
  const auto* known = forecasts_.find(consumer.uuid);
  const float claimed = shared_cpus(node, consumer);
  const auto forecast = known != nullptr ? resized(*known, claimed > 0 ? claimed : static_cast<float>(change.vcpus))
                                         : typical_demand_->like(consumer.likeness(change.vcpus));
  const float cpus = forecast->cpus_with(claimed);
  // Dedicated CPUs wait for nobody, but they fill caches all the same.
  const float busy = (cpus > 0 ? cpus : static_cast<float>(change.vcpus)) * forecast->mean_use;
  const float guessed_mb =
      forecast->supplies[kMemorySupply]
          ? 0
          : std::round(kGuessedMemoryShare * static_cast<float>(amount_on(node, consumer, kMemoryMb)));
  count(demand.tenants.emplace_back(Tenant{consumer.uuid,
                                           {change.slot, change.vcpus, consumer.constraints().limits, 1},
                                           forecast,
                                           cpus,
                                           busy,
                                           forecast->device_share,
                                           consumer.measured_levels,
                                           set_aside_.find(consumer.uuid) != nullptr,
                                           guessed_mb}));
}

void Fleet::refresh_demand(NodeId id) {
  if (!typical_demand_) return;
  const std::size_t row = id % kPageRows;
  NodePage& page = edit_page(id);
  DemandColumns& columns = page.demand_.edit();
  columns.measured.reset(row);
  columns.supplied.reset(row);
  if (page.node(row) == nullptr) return;
  Node& node = edit_node(id);
  NodeDemand& demand = node.demand.edit();
  demand.cores = shared_cores(node) * demand.evidence.core_factor;
  const WaitTangent tangent = wait_tangent(demand.runnable, demand.weights(), demand.cores);
  demand.wait = tangent.wait;
  columns.measured[row] = demand.is_measured();
  columns.supplied[row] = std::ranges::any_of(demand.supplies, &SupplyLoad::is_known);
  columns.per_core[row] = demand.cores > 0 ? 1 / demand.cores : 0;
  columns.load[row] = demand.runnable.average * columns.per_core[row];
  columns.spare_threads[row] = demand.cores - demand.runnable.threads;
  columns.wait_per_core[row] = tangent.per_core;
  columns.wait_per_variance[row] = tangent.per_variance;
}

}  // namespace berth
