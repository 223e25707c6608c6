#include "service/answers/ratios.h"

#include <map>

namespace berth::answers {
namespace {

// Beyond these, too little is known of a nearly idle fleet.
constexpr int kMostCpuTenths = 160;
constexpr int kMostMemoryTenths = 20;
// Memory that runs short does far more harm than CPU, so it must fit in all but the rarest hours.
constexpr double kMemoryDeviations = 2;
constexpr double kFullestMemory = 0.95;

// One resource on the nodes of a pool.
class PoolUse {
 public:
  void count(const Node& node, const Symbol& resource, double physical) {
    claimed_here_ = 0;
    for (const auto& provider : node.providers) {
      const Inventory* inventory = provider->inventory(resource);
      claimed_here_ += inventory != nullptr ? static_cast<double>(inventory->used) : 0;
      allowed_ += inventory != nullptr
                      ? inventory->allocation_ratio * static_cast<double>(inventory->total - inventory->reserved)
                      : 0;
      usable_ += inventory != nullptr ? static_cast<double>(inventory->total - inventory->reserved) : 0;
    }
    claimed_ += claimed_here_;
    physical_here_ = physical;
  }

  // For the node that was counted last. `unit` turns the shares into amounts.
  void measure(const Hourly<float>& mean, const Hourly<float>& variance, double unit, double guessed, double stopped) {
    const double claimed = claimed_here_ - stopped;
    if (claimed <= 0 || physical_here_ <= 0) return;
    ++nodes_;
    running_ += claimed;
    physical_ += physical_here_;
    for (std::size_t hour = 0; hour < kHoursInWeek; ++hour) {
      const double wanted = (unit * mean[hour]) + guessed;
      wanted_[hour] += wanted;
      squares_[hour] += wanted * wanted / claimed;
      bursts_[hour] += unit * unit * variance[hour];
    }
  }

  // The greatest ratio at which `fits(mean, variance, claims, physical)` holds for an average node in every hour of the
  // week. The variance is that of the bursts, and that between the nodes as they are filled now.
  [[nodiscard]] Ratio ratio(double nodes, int most_tenths, const auto& fits) const {
    if (usable_ <= 0) return {};
    Ratio ratio{allowed_ / usable_, claimed_ / usable_};
    for (int tenths = 10; nodes_ > 0 && tenths <= most_tenths; ++tenths) {
      const double claims = tenths / 10.0 * usable_ / nodes;
      for (std::size_t hour = 0; tenths > 10 && hour < kHoursInWeek; ++hour) {
        const double between = std::max(squares_[hour] - (wanted_[hour] * wanted_[hour] / running_), 0.0);
        const double variance = (bursts_[hour] / running_) + (between / std::max(nodes_ - 1, 1.0));
        if (!fits(claims * wanted_[hour] / running_, claims * variance, claims, physical_ / nodes_)) return ratio;
      }
      ratio.advised = tenths / 10.0;
    }
    return ratio;
  }

 private:
  double claimed_here_ = 0;
  double physical_here_ = 0;
  double usable_ = 0;
  double allowed_ = 0;
  double claimed_ = 0;
  double nodes_ = 0;  // From here on, of the measured nodes.
  double running_ = 0;
  double physical_ = 0;
  std::array<double, kHoursInWeek> wanted_{};
  std::array<double, kHoursInWeek> squares_{};
  std::array<double, kHoursInWeek> bursts_{};
};

struct Pool {
  PoolRatios ratios;
  PoolUse cpu;
  PoolUse memory;

  void add(const Node& node) {
    ++ratios.nodes;
    const NodeDemand* demand = node.demand && node.demand->is_measured() ? node.demand.get() : nullptr;
    const SupplyLoad in_use = demand != nullptr ? demand->supplies[kMemorySupply] : SupplyLoad();
    cpu.count(node, kVcpu, demand != nullptr ? demand->cores : 0);
    memory.count(node, kMemoryMb, in_use.capacity);
    if (demand == nullptr) return;
    ++ratios.measured;
    cpu.measure(demand->runnable.mean, demand->runnable.variance, 1, 0, stopped_claims(node, kVcpu));
    if (in_use.is_known())
      memory.measure(in_use.sums->mean, in_use.sums->variance, in_use.capacity, in_use.guessed,
                     stopped_claims(node, kMemoryMb));
  }

  // A stopped workload may start again, so its claim is no sign that claims go unused.
  static double stopped_claims(const Node& node, const Symbol& resource) {
    double sum = 0;
    if (node.stopped_count == 0) return sum;
    node.consumers.for_each([&](const Uuid& /*uuid*/, const Cow<Consumer>& each) {
      if (each->constraints().stopped) sum += static_cast<double>(amount_on(node, *each, resource));
    });
    return sum;
  }
};

}  // namespace

std::vector<PoolRatios> advise_ratios(const Fleet& fleet, float max_slowdown) {
  std::map<std::pair<std::string_view, std::string_view>, Pool> pools;
  fleet.for_each_node([&](const Node& node) {
    if (!node.root().has_trait(kSharingTrait) && !node.is_down())
      pools[{node.root().zone.text(), node.root().type.text()}].add(node);
  });
  const auto waits_little = [max_slowdown](double mean, double variance, double claims, double cores) {
    const auto [wanted, threads] = std::pair(static_cast<float>(mean), static_cast<float>(claims));
    const float waiting = std::min(expected_wait(wanted, static_cast<float>(variance), static_cast<float>(cores)),
                                   wanted * greatest_waiting_share(threads, static_cast<float>(cores)));
    return wanted <= max_slowdown * (wanted - waiting);
  };
  const auto fits_in_memory = [](double mean, double variance, double /*claims*/, double physical) {
    return mean + (kMemoryDeviations * std::sqrt(variance)) <= kFullestMemory * physical;
  };
  std::vector<PoolRatios> advice;
  for (auto& [key, pool] : pools) {
    std::tie(pool.ratios.zone, pool.ratios.type) = key;
    const auto nodes = static_cast<double>(pool.ratios.nodes);
    pool.ratios.cpu = pool.cpu.ratio(nodes, kMostCpuTenths, waits_little);
    pool.ratios.memory = pool.memory.ratio(nodes, kMostMemoryTenths, fits_in_memory);
    advice.push_back(std::move(pool.ratios));
  }
  return advice;
}

}  // namespace berth::answers
