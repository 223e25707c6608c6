#include "sim/simulate.h"

#include "sim/experiments.h"
#include "sim/scenario.h"

namespace berth::sim {

Report simulate(const Invocation& invocation) {
  using Experiment = Report (*)(Scenario&);
  const std::map<std::string, Experiment> experiments{{"replay", compare_replays},
                                                      {"iada", compare_iada},
                                                      {"ts_dtw", compare_ts_dtw},
                                                      {"qoe", compare_qoe},
                                                      {"boost", compare_boost}};
  Scenario scenario(invocation);
  return experiments.at(
      scenario.settings().own("simulation").choice("kind", {"replay", "iada", "ts_dtw", "qoe", "boost"}))(scenario);
}

}  // namespace berth::sim
