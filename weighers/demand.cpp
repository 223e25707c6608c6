#include "core/plugin.h"
#include "models/slowdown/memory_limit.h"
#include "models/slowdown/model.h"

namespace berth {
namespace {

// Cost: the shortage of cores, memory, network and disk that the newcomer would suffer and cause, in cores. So 0.1 is a
// workload that wants one core and runs 10% longer.
class Demand final : public Weigher {
 public:
  [[nodiscard]] Weighing prepare(const Question& question) const override {
    if (question.fleet.typical_demand() == nullptr) return {};
    const auto model = SlowdownModel::charging(charges(), question);
    // A guess about a silent node is no reason to move anything off it, so staying there is free.
    const bool is_home_silent = question.home && !is_measured(question.fleet.node(*question.home)) &&
                                !model->waiting().newcomer_forecast()->is_own;
    const auto free_node = is_home_silent ? question.home : std::nullopt;

    Weighing weighing;
    weighing.bound = [model, free_node](const NodePage& page, const Mask& open, Column<float>& out) {
      model->waiting().add_bound(page, open, out);
      if (free_node && *free_node - page.first_id() < kPageRows) out[*free_node % kPageRows] = 0;
    };
    weighing.beyond_bound = [model, free_node, home = question.home](const NodePage& page, std::size_t row) {
      if (free_node == page.first_id() + row)
        return model->waiting().shortages().added_cost(*page.node(row)->demand, true);
      return model->waiting().beyond_bound(page, row, home == page.first_id() + row);
    };
    weighing.note = [model](const Node& node) -> std::string {
      if (const float share = memory_with(node, model->waiting().shortages().newcomer()).fullest; share > 1)
        return fmt::format("the node is the least bad, but {:.0f}% of its physical memory would be in use",
                           100 * share);
      return is_measured(node) ? "" : "the node has no samples, so its workloads count as typical ones";
    };
    return weighing;
  }

  [[nodiscard]] SlowdownSource charges() const override { return SlowdownSource::kDemand; }
};

const Registration<Demand> kRegistration{
    "demand", "Charges shortages of cores, memory, network and disk, by measured demand hour by hour."};

}  // namespace
}  // namespace berth
