#include "sim/qoe/viewing.h"

#include <fmt/ranges.h>

#include "service/placing/registration.h"
#include "service/placing/schedule.h"
#include "service/qoe/breaches.h"
#include "service/qoe/forecaster.h"
#include "service/scheduler/moves.h"
#include "sim/qoe/topsis.h"
#include "sim/qoe/video_node.h"

namespace berth::sim {
namespace {

constexpr Timestamp kViewingEpoch = 1'000'000;
constexpr std::int64_t kWarmUpSeconds = 30;
constexpr std::int64_t kAutoscalerSeconds = 15;  // Kubernetes' default.
constexpr std::int64_t kNodeMillicores = 4000;   // The paper's workers and requests.
constexpr std::int64_t kContainerMillicores = 250;

class ViewingRun {
 public:
  ViewingRun(const ViewingSetup& setup, VideoPolicy policy, std::uint64_t seed) : setup_(&setup), policy_(policy) {
    std::mt19937_64 random(seed);
    Transaction transaction(fleet_, changes_, now());
    transaction.record(PutClass{Cow(WorkloadClass{.name = video_, .min_qoe = setup.objective})});
    transaction.record(PutDocument{std::string(kModelDocuments), qoe_model_key(video_.text()), Cow(setup.model_file)});
    for (std::int64_t at = 0; at < setup.nodes; ++at) {
      register_node(transaction, {.name = fmt::format("node-{}", at), .inventories = {{kMilliCpu, kNodeMillicores}}});
      nodes_.emplace_back(random());
    }
    for (std::int64_t at = 0; at < setup.added_containers + setup.viewers; ++at)
      arrivals_.insert(static_cast<std::int64_t>(random() % static_cast<std::uint64_t>((setup.duration_s / 3) + 1)));
  }

  Viewing run() {
    for (; second_ < 0; ++second_) measure();
    // As in the paper, the first container starts on the worst worker.
    for (NodeId id = 0; id < nodes_.size(); id += kWorkerKinds) start_container(id);
    for (; second_ < setup_->duration_s; ++second_) {
      measure();
      for (auto count = arrivals_.count(second_); count > 0; --count)
        is_autoscaled() ? add_viewer() : start_container(std::nullopt);
      if (is_autoscaled() && second_ % kAutoscalerSeconds == 0) autoscale();
      if (policy_ == VideoPolicy::kQoeRescheduled) reschedule();
      watch();
      changes_.clear();
    }
    return {sum_.mean_qoe / viewer_seconds_, sum_.share_below / viewer_seconds_, sum_.moves};
  }

 private:
  struct Container {
    std::string name;
    NodeId node = 0;
    std::optional<std::int64_t> lands_at;
  };

  [[nodiscard]] Timestamp now() const { return kViewingEpoch + second_; }
  [[nodiscard]] bool predicts() const { return policy_ >= VideoPolicy::kQoe; }

  [[nodiscard]] bool is_autoscaled() const { return setup_->viewers > 0; }
  // A balancer deals the viewers out in turn.
  [[nodiscard]] NodeId node_of(std::size_t viewer) const { return containers_[viewer % containers_.size()].node; }

  void add_viewer() { viewers_qoe_.push_back(nodes_[node_of(viewers_qoe_.size())].steady_qoe()); }

  void autoscale() {
    const double wanted = std::ceil(static_cast<double>(viewers_qoe_.size()) / setup_->viewers_per_container);
    for (std::size_t count = containers_.size(); static_cast<double>(count) < wanted; ++count)
      start_container(std::nullopt);
  }

  void measure() {
    std::vector<std::int64_t> streams(nodes_.size());
    for (std::size_t viewer = 0; viewer < viewers_qoe_.size(); ++viewer) ++streams[node_of(viewer)];
    const std::int64_t shifts = setup_->shift_s > 0 ? std::max<std::int64_t>(second_, 0) / setup_->shift_s : 0;
    std::vector<Sample> samples;
    for (NodeId id = 0; id < nodes_.size(); ++id) {
      nodes_[id].step((id + shifts) % kWorkerKinds, streams[id]);
      Sample& sample =
          samples.emplace_back(Subject{SubjectKind::kNode, fleet_.node(id).root().uuid}, static_cast<double>(now()));
      for (std::size_t at = 0; at < kVideoMetrics.size(); ++at)
        sample.metrics.emplace_back(Symbol(kVideoMetrics[at]), nodes_[id].usage()[at]);
    }
    if (!predicts()) return;
    telemetry_.add(samples, config_, static_cast<double>(now()));
    if (second_ < 0) return;
    if (auto predictions =
            forecaster_.refresh(fleet_, telemetry_, {static_cast<double>(now()), config_.expiry_seconds}))
      Transaction(fleet_, changes_, now()).overlay(std::move(*predictions));
  }

  [[nodiscard]] std::optional<NodeId> kcss_choice() const {
    std::vector<NodeId> fitting;
    std::vector<Usage> usages;
    for (NodeId id = 0; id < nodes_.size(); ++id) {
      if (!fleet_.node(id).root().inventory(kMilliCpu)->fits(kContainerMillicores)) continue;
      fitting.push_back(id);
      usages.push_back(nodes_[id].usage());
    }
    if (fitting.empty()) return std::nullopt;
    const auto closeness = topsis_closeness<kVideoMetrics.size()>(usages);
    const auto [least, most] = std::ranges::minmax_element(closeness);
    return fitting[(policy_ == VideoPolicy::kKcssMax ? most : least) - closeness.begin()];
  }

  void start_container(std::optional<NodeId> node) {
    const Workload workload{fmt::format("video-{}", containers_.size()), video_, {{kMilliCpu, kContainerMillicores}}};
    Transaction transaction(fleet_, changes_, now());
    if (!node && (policy_ == VideoPolicy::kKcssMax || policy_ == VideoPolicy::kKcssMin)) node = kcss_choice();
    if (node) {
      register_workload(transaction, workload, fleet_.node(*node).root().name);
    } else if (schedule(transaction, predicts() ? *setup_->by_qoe : *setup_->spreading, workload).is_refusal()) {
      return;
    }
    containers_.push_back({workload.name, home_of(workload.name)});
    if (!is_autoscaled()) add_viewer();
  }

  [[nodiscard]] NodeId home_of(const std::string& name) const {
    return fleet_.residences(*fleet_.find_consumer(name)).front().node;
  }

  void reschedule() {
    Transaction transaction(fleet_, changes_, now());
    const auto overdue =
        breaches_.update(fleet_, telemetry_, setup_->by_qoe->indexes,
                         {static_cast<double>(now()), config_.expiry_seconds, static_cast<double>(setup_->patience_s)});
    const PlanRequest request{
        .survive = std::nullopt, .now = now(), .cool_down = setup_->cool_down_s, .time_limit_seconds = INFINITY};
    for (const auto& move : plan_rescues(fleet_, *setup_->by_qoe, overdue, request).moves) {
      if (begin_move(transaction, *setup_->by_qoe, move.name,
                     {.node = move.to, .expires_at = now() + setup_->duration_s})
              .is_refusal())
        continue;
      std::ranges::find(containers_, move.name, &Container::name)->lands_at = second_ + setup_->start_s;
      ++sum_.moves;
    }
    for (auto& container : containers_) {
      if (container.lands_at != second_) continue;
      confirm_move(transaction, container.name);
      container.node = home_of(container.name);
    }
  }

  void watch() {
    for (std::size_t viewer = 0; viewer < viewers_qoe_.size(); ++viewer) {
      double& qoe = viewers_qoe_[viewer];
      qoe = after_a_second(qoe, nodes_[node_of(viewer)].steady_qoe());
      sum_.mean_qoe += qoe;
      sum_.share_below += qoe < setup_->objective ? 1 : 0;
      ++viewer_seconds_;
    }
  }

  const ViewingSetup* setup_;
  VideoPolicy policy_;
  Symbol video_{"video"};
  std::int64_t second_ = -kWarmUpSeconds;
  Fleet fleet_;
  std::vector<Change> changes_;
  TelemetryConfig config_;
  TelemetryStore telemetry_;
  QoeForecaster forecaster_;
  BreachTracker breaches_;
  std::vector<VideoNode> nodes_;          // By NodeId.
  std::multiset<std::int64_t> arrivals_;  // Of viewers, or else of containers.
  std::vector<Container> containers_;
  std::vector<double> viewers_qoe_;
  Viewing sum_;
  double viewer_seconds_ = 0;
};

}  // namespace

std::string video_training_csv(std::int64_t seconds, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  VideoNode node(random());
  std::normal_distribution<double> noise(0, 0.1);
  std::string csv = fmt::format("time,{},qoe\n", fmt::join(kVideoMetrics, ","));
  for (double qoe = 3, second = 0; second < static_cast<double>(seconds); ++second) {
    node.step(kTrainingKind, 1);
    qoe = after_a_second(qoe, node.steady_qoe());
    csv += fmt::format("{},{:.2f},{:.3f}\n", second, fmt::join(node.usage(), ","),
                       std::clamp(qoe + noise(random), 1.0, 5.0));
  }
  return csv;
}

Viewing run_viewing(const ViewingSetup& setup, VideoPolicy policy, std::uint64_t seed) {
  return ViewingRun(setup, policy, seed).run();
}

}  // namespace berth::sim
