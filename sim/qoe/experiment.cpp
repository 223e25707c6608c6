// The QoE paper's experiment (Carvalho and Macedo, section VIII), in simulated time.
#include <cmath>

#include "models/ml/model_file.h"
#include "service/config/chains.h"
#include "sim/estimate.h"
#include "sim/experiments.h"
#include "sim/qoe/viewing.h"

namespace berth::sim {
namespace {

constexpr std::string_view kQoeChain = R"(
[chain:qoe]
filters = resource_fit, qoe_threshold
weighers = qoe_threshold, resource_fit:0.01
qoe_threshold.best_effort = true
)";

ViewingSetup read_viewing(Settings& settings, Options& options) {
  if (!settings.has("chain:qoe")) settings.add_text(kQoeChain, "built-in");
  const auto chains = read_chains(settings);
  const std::int64_t nodes = options.integer("nodes", {3, 2, 1000});
  const auto size = static_cast<double>(nodes);
  const std::int64_t viewers = options.integer("viewers", {0, 0, 15 * size});
  if (viewers > 0 && options.has("containers")) options.reject("containers", "with viewers, the autoscaler adds them");
  return {.spreading = chains.at("spread"),
          .by_qoe = chains.at("qoe"),
          .nodes = nodes,
          .added_containers = options.integer("containers", {viewers > 0 ? 0 : std::ceil(size * 2 / 3), 0, 15 * size}),
          .viewers = viewers,
          .viewers_per_container = options.number("viewers_per_container", {1, 1, 1000}),
          .duration_s = options.integer("duration_s", {600, 1, 1e6}),
          .shift_s = options.integer("shift_s", {0, 0, 1e6}),
          .patience_s = options.integer("after_s", {10, 0, 1e6}),
          .start_s = options.integer("start_s", {5, 0, 1e6}),
          .cool_down_s = options.integer("cool_down_s", {60, 0, 1e6}),
          .objective = static_cast<float>(options.number("objective", {3, 1, 5}))};
}

void add_policy(Report& report, const std::string& name, const std::vector<Viewing>& trials) {
  const Estimate qoe = estimate(trials, &Viewing::mean_qoe);
  const Estimate below = estimate(trials, &Viewing::share_below);
  report.tables.front().rows.push_back({name, fmt::format("{:.2f}", qoe.mean), fmt::format("{:.2f}", qoe.margin),
                                        fmt::format("{:.1f}", 100 * below.mean),
                                        fmt::format("{:.1f}", 100 * below.margin),
                                        fmt::format("{:.1f}", estimate(trials, &Viewing::moves).mean)});
  report.plots[0].series.push_back({name, {{0, qoe.mean}}});
  report.plots[1].series.push_back({name, {{0, 100 * below.mean}}});
}

}  // namespace

Report compare_qoe(Scenario& scenario) {
  Options& options = scenario.settings().own("qoe");
  ViewingSetup setup = read_viewing(scenario.settings(), options);
  const std::int64_t trials = options.integer("trials", {30, 1, 1000});
  const std::int64_t training_s = options.integer("training_s", {3000, 200, 100'000});
  const std::string method = options.choice("model", {"best", "ridge", "trees", "lstm", "blend"});
  scenario.reject_unknown();

  const Training training{
      .data = {{"simulated training data", video_training_csv(training_s, scenario.random(Stream::kKnowledge)())}},
      .method = method == "best" ? "" : method,
      .progress = scenario.invocation().progress};
  setup.model_file = write_model_file("qoe", model_kinds().at("qoe").train(training));

  Report report{scenario.title(),
                {{"Results",
                  "results.csv",
                  {{"policy", "policy"},
                   {"mean QoE", "mean_qoe"},
                   {"+/-", "mean_qoe_margin"},
                   {"time below objective %", "below_percent"},
                   {"+/-", "below_margin"},
                   {"moves", "moves"}}}},
                {{Plot::Kind::kBars, "Mean QoE"}, {Plot::Kind::kBars, "Time below the objective, %"}}};
  for (std::size_t policy = 0; policy < kVideoPolicyNames.size(); ++policy) {
    std::mt19937_64 seeds = scenario.random(Stream::kClasses);
    std::vector<Viewing> viewings;
    for (std::int64_t trial = 0; trial < trials; ++trial)
      viewings.push_back(run_viewing(setup, static_cast<VideoPolicy>(policy), seeds()));
    add_policy(report, std::string(kVideoPolicyNames[policy]), viewings);
  }
  report.notes = {
      fmt::format("{} nodes for {} s; every third starts with a container, and {}. {} trials; +/- is a 95% interval.",
                  setup.nodes, setup.duration_s,
                  setup.viewers > 0 ? fmt::format("an autoscaler adds more for {} viewers", setup.viewers)
                                    : fmt::format("{} more arrive", setup.added_containers),
                  trials),
      "Truth: a made-up function from a node's CPU, memory, disk and network to an opinion score, with a player's lag.",
      fmt::format(
          "The model is trained on {} s of other, noisy samples. The objective is {}; a new copy serves after {} s.",
          training_s, setup.objective, setup.start_s),
      "The paper measures 2.1 (kube-scheduler), 2.0 and 2.2 (KCSS), 3.0 (scheduler) and 4.7 (rescheduler)."};
  return report;
}

}  // namespace berth::sim
