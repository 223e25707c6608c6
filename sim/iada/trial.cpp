#include "sim/iada/trial.h"

#include <random>

#include "core/standard_names.h"
#include "models/slowdown/contention.h"
#include "service/placing/registration.h"
#include "service/planner/review.h"
#include "sim/iada/queueing.h"

namespace berth::sim {
namespace {

constexpr std::size_t kCiapaSeconds = 600;

// A trace is a loop, so that an application may start anywhere in it.
Series rows_of(const Series& trace, std::size_t period, std::size_t from, std::size_t count) {
  Series part{trace.metrics};
  for (std::size_t row = from; row < from + count; ++row)
    part.append(static_cast<double>(row), trace.row(row % period));
  return part;
}

iada::Use mean_use(const Series& trace, std::size_t from, std::size_t to) {
  iada::Use mean{};
  for (std::size_t row = from; row < to; ++row) {
    const iada::Use use = iada::use_of(trace.row(row));
    for (std::size_t at = 0; at < use.size(); ++at)
      mean.at(at) += std::isnan(use.at(at)) ? 0 : use.at(at) / static_cast<float>(to - from);
  }
  return mean;
}

struct Application {
  Uuid uuid;
  std::size_t trace = 0;
  std::size_t first_step = 0;
  NodeId host = 0;
  NodeId former_host = 0;  // It differs during the step in which it moves.
};

class Trial {
 public:
  Trial(const Setup& setup, const std::vector<Timeline>& timelines, std::size_t hosts, std::uint64_t seed)
      : setup_(&setup), timelines_(&timelines), hosts_(hosts), random_(seed) {
    Transaction transaction(fleet_, changes_, 0);
    const auto slots = static_cast<std::int64_t>(setup.per_host + setup.spare_slots);
    for (std::size_t host = 0; host < hosts; ++host) {
      Provider node;
      node.name = fmt::format("host-{}", host);
      node.inventories.push_back({kVcpu, slots});
      register_node(transaction, std::move(node));
    }
    for (std::size_t at = 0; at < hosts * setup.per_host; ++at) {
      // Named by a UUID of its own, as random ones would give the planner another order in each run.
      const Workload workload{Uuid{1, at}.text(), {}, {{kVcpu, 1}}};
      const Uuid uuid = register_workload(transaction, workload, fmt::format("host-{}", at % hosts));
      const NodeId host = home_of(uuid);
      applications_.push_back({uuid, random_() % timelines.size(), random_() % setup.steps, host, host});
    }
  }

  TrialOutcome run(Timing timing) {
    const std::size_t segment = setup_->steps / kSegments;
    const std::size_t watched = std::min(kCiapaSeconds / kStepSeconds, segment);
    outcome_.response_times.resize(setup_->queue_limits.size());
    for (step_ = 0; step_ < setup_->steps; ++step_) {
      if (timing == Timing::kOnce && step_ == watched) replan_from_last(watched, nullptr);
      if (timing == Timing::kEachSegment && step_ > 0 && step_ % segment == 0 && step_ < kSegments * segment)
        replan_from_last(segment, setup_->model());
      if (timing == Timing::kAtChanges && step_ > 0) follow_changes();
      measure();
    }
    for (double& time : outcome_.response_times) time = requests_ > 0 ? time / requests_ : 1;
    return outcome_;
  }

 private:
  [[nodiscard]] NodeId home_of(const Uuid& uuid) const {
    return fleet_.residences(*fleet_.consumer(uuid)).front().node;
  }
  [[nodiscard]] const Moment& moment(const Application& application, std::size_t step) const {
    return (*timelines_)[application.trace][(application.first_step + step) % setup_->steps];
  }

  void replan_from_last(std::size_t steps, const iada::Classifier* classifier) {
    replan([&](const Application& application) {
      const auto past = rows_of(setup_->traces[application.trace], setup_->steps * kStepSeconds,
                                (application.first_step + step_ - steps) * kStepSeconds, steps * kStepSeconds);
      return iada::or_absent(iada::classify(past, 0, past.rows(), classifier));
    });
  }

  void follow_changes() {
    for (const auto& application : applications_) is_triggered_ |= moment(application, step_ - 1).changed;
    if (!is_triggered_ || step_ * kStepSeconds < next_plan_s_) return;
    is_triggered_ = false;
    next_plan_s_ = (step_ * kStepSeconds) + setup_->plan_spacing_s;
    replan([&](const Application& application) { return moment(application, step_ - 1).seen; });
  }

  void replan(const std::function<Levels(const Application&)>& levels_of) {
    changes_.clear();
    Transaction transaction(fleet_, changes_, static_cast<Timestamp>(step_ * kStepSeconds));
    for (const auto& application : applications_) {
      Consumer consumer = *fleet_.consumer(application.uuid);
      const Levels levels = levels_of(application);
      if (std::exchange(consumer.measured_levels, levels) != levels) transaction.amend_consumer(std::move(consumer));
    }
    PlanRequest request = setup_->request;
    request.now = transaction.now();
    request.seed = random_();
    const Plan plan = make_plan(fleet_, *setup_->chain, request);
    apply_plan(transaction, *setup_->chain, plan);
    for (auto& application : applications_) application.host = home_of(application.uuid);
    outcome_.plans += plan.moves.empty() ? 0 : 1;
    outcome_.moves += plan.moves.size();
  }

  // While it moves, an application still runs on its former host, and already loads its new one.
  [[nodiscard]] std::vector<std::vector<const Application*>> loads_now(bool moving) const {
    std::vector<std::vector<const Application*>> loads(hosts_);
    for (const auto& application : applications_) {
      loads[application.host].push_back(&application);
      if (moving && application.former_host != application.host) loads[application.former_host].push_back(&application);
    }
    return loads;
  }

  void serve_requests(bool moving, double share_of_step) {
    const auto loads = loads_now(moving);
    for (const auto& application : applications_) {
      iada::Use host{};
      for (const Application* each : loads[moving ? application.former_host : application.host])
        std::ranges::transform(host, moment(*each, step_).use, host.begin(), std::plus());
      const Moment& own = moment(application, step_);
      requests_ += share_of_step * own.requests;
      for (std::size_t at = 0; at < setup_->queue_limits.size(); ++at)
        outcome_.response_times[at] +=
            share_of_step * own.requests * response_time(own.use, host, setup_->queue_limits[at]);
    }
  }

  [[nodiscard]] double mean_slowdown_now(bool moving) const {
    const Contention contention(setup_->chain->indexes);
    const auto loads = loads_now(moving);
    double excess = 0;
    for (const auto& application : applications_) {
      for (const Application* other : loads[moving ? application.former_host : application.host]) {
        if (other != &application)
          excess += contention.between(moment(application, step_).truth, moment(*other, step_).truth, 0);
      }
    }
    return 1 + (excess / applications_.size());
  }

  [[nodiscard]] double paper_score_now() const {
    std::vector<std::pair<int, double>> scores(hosts_, {0, 1});
    for (const auto& application : applications_) {
      auto& [residents, product] = scores[application.host];
      ++residents;
      for (std::size_t resource = 0; resource < iada::kResources; ++resource)
        product *= setup_->chain->indexes.of(moment(application, step_).truth, resource);
    }
    double sum = 0;
    for (const auto& [residents, product] : scores) sum += residents > 1 ? product : 0;
    return sum / hosts_;
  }

  void measure() {
    const double moving = static_cast<double>(setup_->migration_s) / kStepSeconds;
    outcome_.slowdown +=
        ((moving * mean_slowdown_now(true)) + ((1 - moving) * mean_slowdown_now(false))) / setup_->steps;
    serve_requests(true, moving);
    serve_requests(false, 1 - moving);
    outcome_.paper_score += paper_score_now() / setup_->steps;
    for (auto& application : applications_) application.former_host = application.host;
  }

  const Setup* setup_;
  const std::vector<Timeline>* timelines_;
  std::size_t hosts_;
  std::mt19937_64 random_;
  Fleet fleet_;
  std::vector<Change> changes_;
  std::vector<Application> applications_;
  std::size_t step_ = 0;
  bool is_triggered_ = false;
  std::size_t next_plan_s_ = 0;
  double requests_ = 0;
  TrialOutcome outcome_;
};

}  // namespace

std::vector<Timeline> follow_traces(const Setup& setup) {
  const std::size_t period = setup.steps * kStepSeconds;
  std::vector<Timeline> timelines;
  for (const auto& trace : setup.traces) {
    Timeline& timeline = timelines.emplace_back();
    const double usual_use = queued_use(mean_use(trace, 0, period));
    std::optional<Levels> held;
    for (std::size_t end = kStepSeconds; end <= period; end += kStepSeconds) {
      const std::size_t rows = std::min(end, iada::kWindow);
      const auto present = iada::present_state(rows_of(trace, period, end - rows, rows), setup.model(), held);
      const Levels seen = iada::or_absent(present.levels);
      const bool has_new_point = present.changed_at.value_or(-1) >= static_cast<double>(end - kStepSeconds);
      const iada::Use use = mean_use(trace, end - kStepSeconds, end);
      timeline.push_back({iada::or_absent(iada::classify(trace, end - kStepSeconds, end, nullptr)), seen,
                          has_new_point || held != seen, use, usual_use > 0 ? queued_use(use) / usual_use : 1});
      held = seen;
    }
  }
  return timelines;
}

TrialOutcome run_trial(const Setup& setup, const std::vector<Timeline>& timelines, std::size_t hosts, Timing timing,
                       std::uint64_t seed) {
  return Trial(setup, timelines, hosts, seed).run(timing);
}

}  // namespace berth::sim
