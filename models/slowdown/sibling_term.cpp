// Threads that share a core each run more slowly, which no `cpu_wait` shows. The kernel fills whole cores first.
#include "models/slowdown/term.h"
#include "models/slowdown/wait_term.h"

namespace berth {
namespace {

bool find_sibling_shortage(const NodeDemand& node, const Newcomer& newcomer, Shortage& out) {
  if (node.threads_per_core <= 1 || node.threads <= 0) return false;
  const float cores = node.threads / node.threads_per_core;
  if (node.runnable.threads + newcomer.runnable.threads <= cores) return false;
  Runnable all = node.runnable;
  for (std::size_t hour = 0; hour < kForecastHours; ++hour) {
    all.mean[hour] += newcomer.runnable.mean[hour];
    all.variance[hour] += newcomer.runnable.variance[hour];
  }
  const Hourly<float> beyond_cores = expected_beyond(all.mean, all.variance, cores);
  const Hourly<float> waiting = expected_beyond(all.mean, all.variance, node.threads);
  const float lost_by_each = 1 - ((node.typical->smt_gain - 1) / (node.threads_per_core - 1));
  for (std::size_t hour = 0; hour < kForecastHours; ++hour) {
    const float lost = lost_by_each * std::max(beyond_cores[hour] - waiting[hour], 0.0F);
    out.cost[hour] = lost * (1 + (lost / node.threads));
    out.stretch[hour] = lost / std::max({all.mean[hour] - waiting[hour] - lost, lost / node.threads_per_core, 1e-3F});
  }
  return true;
}

float sibling_excess(const NodeDemand& node, const DemandForecast& sufferer, const Hourly<float>& stretch) {
  const Hourly<float> use = use_by_hour(sufferer);
  return weighted_sum(use, stretch) / weighted_sum(use, node.weights());
}

float sibling_blame(const NodeDemand& node, const Tenant& tenant) {
  return tenant.cpus > 0 ? tenant.busy_cores / std::max({node.runnable.average, tenant.busy_cores, 1e-6F}) : 0;
}

const TermRegistration kSiblingTerm({SlowdownSource::kDemand, find_sibling_shortage, sibling_excess, sibling_blame});

}  // namespace
}  // namespace berth
