#include "core/workload.h"

#include <cmath>

#include "core/standard_names.h"

namespace berth {

std::int64_t cpus_in(const Symbol& resource, std::int64_t amount) {
  if (resource == kVcpu || resource == kPcpu) return amount;
  return resource == kMilliCpu ? (amount + 999) / 1000 : 0;
}

float shared_cpus_in(const Symbol& resource, std::int64_t amount) {
  if (resource == kVcpu) return static_cast<float>(amount);
  return resource == kMilliCpu ? static_cast<float>(amount) / 1000 : 0;
}

float Workload::shared_cpus() const {
  float cpus = 0;
  for (const auto& [resource, amount] : resources) cpus += shared_cpus_in(resource, amount);
  return std::ceil(cpus);
}

std::int64_t Workload::amount(const Symbol& resource) const {
  const auto found = std::ranges::find(resources, resource, &Amount::resource);
  return found == resources.end() ? 0 : found->amount;
}

std::int64_t Workload::vcpus() const {
  std::int64_t cpus = 0;
  for (const auto& [resource, amount] : resources) cpus += cpus_in(resource, amount);
  return std::max<std::int64_t>(cpus, 1);
}

bool Workload::may_exceed_claim() const { return amount(kMilliCpu) > 0; }

std::vector<Amount> less_groups(std::vector<Amount> left, std::span<const RequestGroup> groups) {
  for (const auto& group : groups) {
    for (const auto& [resource, amount] : group.resources) {
      if (const auto found = std::ranges::find(left, resource, &Amount::resource); found != left.end())
        found->amount -= amount;
    }
  }
  std::erase_if(left, [](const Amount& each) { return each.amount <= 0; });
  return left;
}

Likeness Workload::likeness() const { return {workload_class, project, vcpus(), Likeness::step_of(amount(kMemoryMb))}; }

Likeness Consumer::likeness(std::int64_t vcpus) const {
  std::int64_t memory_mb = 0;
  for (const auto& held : move ? move->source : allocations) memory_mb += held.resource == kMemoryMb ? held.amount : 0;
  return {workload_class, project, vcpus, Likeness::step_of(memory_mb)};
}

const Constraints& Consumer::constraints() const {
  static const Constraints none;
  return own_constraints ? *own_constraints : none;
}

void Consumer::set_constraints(const Constraints& constraints) {
  own_constraints = constraints == Constraints() ? Cow<Constraints>() : Cow(constraints);
}

Workload Consumer::workload() const {
  return {.name = name,
          .workload_class = workload_class,
          .resources = sum_by_resource(move ? move->source : allocations),
          .constraints = constraints(),
          .project = project,
          .measured_levels = measured_levels,
          .uuid = uuid};
}

std::vector<Amount> sum_by_resource(std::span<const Allocation> allocations) {
  std::vector<Amount> sums;
  for (const auto& allocation : allocations) {
    auto at = std::ranges::lower_bound(sums, allocation.resource, std::less<>(), &Amount::resource);
    if (at == sums.end() || at->resource != allocation.resource) at = sums.insert(at, {allocation.resource});
    at->amount += allocation.amount;
  }
  return sums;
}

}  // namespace berth
