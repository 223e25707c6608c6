// The policies that a replay compares. Every one is a chain, so all of them go through the real scheduler.
#pragma once

#include <map>

#include "service/planner/plan.h"
#include "sim/scenario.h"

namespace berth::sim {

using Chains = std::map<std::string, std::shared_ptr<const Chain>>;

// Plugins have no memory and no chance, so the replay keeps both here for the baselines to read.
struct Turn {
  std::uint64_t draw = 0;  // New for each arrival.
  NodeId next = 0;         // After the node that was chosen last.
};

// Charges each open node what `cost` gives for its id.
template <typename Cost>
class BaselineWeigher final : public Weigher {
 public:
  explicit BaselineWeigher(Cost cost) : cost_(std::move(cost)) {}

  [[nodiscard]] Weighing prepare(const Question& /*question*/) const override {
    return {[this](const NodePage& page, const Mask& open, Column<float>& out) {
      for (NodeId row = 0; row < kPageRows; ++row) out[row] = open[row] != 0 ? cost_(page.first_id() + row) : 0;
    }};
  }

 private:
  Cost cost_;
};

struct Rebalancing {
  double interval_s = 0;
  PlanRequest request;
};

// For one replay.
struct Strategy {
  std::string name;
  std::shared_ptr<const Chain> chain;
  std::optional<Rebalancing> rebalancing;
  std::shared_ptr<Turn> turn = std::make_shared<Turn>();
};

// Reads `policies` and [planner]. Throws Error, naming the file and line.
std::vector<Strategy> read_strategies(Scenario& scenario, const Chains& chains, double duration_s);

}  // namespace berth::sim
