#include "sim/simulate.h"

#include "sim/comparison.h"
#include "sim/scenario.h"

namespace berth::sim {

Report simulate(const Invocation& invocation) {
  using Experiment = Report (*)(Scenario&);
  const std::map<std::string, Experiment> experiments{{"replay", compare_replays}};
  Scenario scenario(invocation);
  return experiments.at(scenario.settings().own("simulation").choice("kind", {"replay"}))(scenario);
}

}  // namespace berth::sim
