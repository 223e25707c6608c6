#include "models/slowdown/term.h"

namespace berth {
namespace {

std::vector<Term>& term_table() {
  static std::vector<Term> terms;
  return terms;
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
                          ? std::round(kGuessedMemoryShare * static_cast<float>(workload.amount(kMemoryMb)))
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
