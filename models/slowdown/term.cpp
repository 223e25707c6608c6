#include "models/slowdown/term.h"

#include <bit>

namespace berth {
namespace {

std::vector<Term>& term_table() {
  static std::vector<Term> terms;
  return terms;
}

// An arrival's costs are remembered by its guess, so odd sizes are rounded up to four leading bits. Usual flavors are
// exact.
std::uint64_t memory_to_guess_from(const Workload& workload) {
  const auto claimed = static_cast<std::uint64_t>(workload.amount(kMemoryMb));
  const std::uint64_t step = workload.uuid == Uuid() ? std::max<std::uint64_t>(std::bit_floor(claimed) / 8, 1) : 1;
  return (claimed + step - 1) / step * step;
}

}  // namespace

Newcomer::Newcomer(Cow<DemandForecast> its_forecast, const Workload& workload) : forecast(std::move(its_forecast)) {
  // Enough to keep a workload of which nothing is known away from a link or a disk that is full.
  constexpr float kGuessedBytesPerCpu = 500e3F;
  if (!forecast) return;
  runnable.add(*forecast, forecast->cpus_with(workload.shared_cpus()));
  measures_memory = use_of(kMemorySupply) != nullptr;
  for (const Supply supply : kSupplies) {
    if (use_of(supply) != nullptr) continue;
    guesses[supply] = supply == kMemorySupply
                          ? std::round(kGuessedMemoryShare * static_cast<float>(memory_to_guess_from(workload)))
                          : kGuessedBytesPerCpu * workload.sampled_cpus();
  }
}

TermRegistration::TermRegistration(const Term& term) noexcept {
  term_table().insert(std::ranges::upper_bound(term_table(), term.source, {}, &Term::source), term);
}

std::span<const Term> registered_terms() { return term_table(); }

bool find_use_beyond(const NodeDemand& node, Supply supply, const Newcomer& newcomer, float knee, Hourly<float>& out) {
  constexpr float kFarthestDeviations = 4;
  const SupplyLoad& load = node.supplies[supply];
  const SupplyForecast* joining = newcomer.use_of(supply);
  const bool counts = load.is_known() || joining != nullptr || (supply == kMemorySupply && newcomer.measures_memory);
  if (load.capacity <= 0 || !counts) return false;
  const float limit = knee - ((static_cast<float>(load.guessed) + newcomer.guesses[supply]) / load.capacity);
  const float most_joining = joining != nullptr ? joining->scale / load.capacity : 0;
  if (load.peak + most_joining + (kFarthestDeviations * (load.widest + most_joining)) <= limit) return false;
  SupplyLoad::Sums sums = load.sums ? *load.sums : SupplyLoad::Sums();
  if (joining != nullptr) sums.add(*joining, load.capacity);
  out = expected_beyond(sums.mean, sums.variance, limit);
  return true;
}

float share_of_use(const NodeDemand& node, Supply supply, const Tenant& tenant) {
  const SupplyLoad& load = node.supplies[supply];
  const auto& own = tenant.forecast->supplies[supply];
  if (!own || !load.is_known()) return 0;
  return own->mean / std::max({weighted_sum(load.sums->mean, node.weights()) * load.capacity, own->mean, 1.0F});
}

}  // namespace berth
