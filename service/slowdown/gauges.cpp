#include "service/slowdown/gauges.h"

#include "base/text.h"
#include "service/slowdown/survey.h"

namespace berth {

void add_load_gauges(std::vector<Metrics::Family>& families, const Fleet& fleet, const DegradationIndexes& indexes,
                     const std::string& by) {
  if (by != "zone" && by != "node") invalid("by: {} is neither zone nor node.", quote(by));
  struct Sums {
    double wanted = 0;
    double cores = 0;
    KnownSlowdowns slowdowns;
    BySupply<double> fullest{NAN, NAN, NAN};
    std::map<std::string_view, double> scarcest;
  };
  std::map<std::string_view, Sums> parts;
  SlowdownModel model(fleet, indexes);
  fleet.for_each_node([&](const Node& node) {
    auto& [wanted, cores, all, fullest, scarcest] =
        parts[by == "zone" ? node.root().zone.text() : std::string_view(node.root().name)];
    const KnownSlowdowns own = known_slowdowns(model, node);
    all = {all.sum + own.sum, all.count + own.count, std::fmax(all.worst, own.worst)};
    for (const Supply supply : kSupplies) fullest[supply] = std::fmax(fullest[supply], supply_share(node, supply));
    if (const auto resource = scarcest_resource(node); !resource.empty()) ++scarcest[resource];
    wanted += is_measured(node) ? node.demand->runnable.average : 0;
    cores += is_measured(node) ? shared_cores(node) : 0;
  });
  Metrics::Family load{by + "_load_ratio", "Share of the cores that is wanted, on average."};
  Metrics::Family mean{by + "_mean_slowdown", "Mean predicted slowdown, of the workloads for which it is known."};
  Metrics::Family worst{by + "_worst_slowdown", "The greatest of those."};
  Metrics::Family in_use{by + "_in_use_ratio",
                         "Share of the physical memory, link or disk in use, on the fullest node."};
  Metrics::Family scarce{by + "_scarcest", "Nodes whose scarcest resource this is."};
  for (const auto& [name, sums] : parts) {
    const Metrics::Labels labels{{by, std::string(name)}};
    if (sums.cores > 0) load.series.emplace_back(labels, sums.wanted / sums.cores);
    const auto of = [&, &name = name](std::string_view resource) {
      return Metrics::Labels{{by, std::string(name)}, {"resource", std::string(resource)}};
    };
    for (const Supply supply : kSupplies) {
      if (!std::isnan(sums.fullest[supply])) in_use.series.emplace_back(of(kSupplyNames[supply]), sums.fullest[supply]);
    }
    for (const auto& [resource, nodes] : sums.scarcest) scarce.series.emplace_back(of(resource), nodes);
    if (sums.slowdowns.count == 0) continue;
    mean.series.emplace_back(labels, sums.slowdowns.sum / sums.slowdowns.count);
    worst.series.emplace_back(labels, sums.slowdowns.worst);
  }
  families.insert(families.end(), {load, mean, worst, in_use, scarce});
}

}  // namespace berth
