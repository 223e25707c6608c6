#include "sim/replay.h"

#include <queue>

#include "service/placing/schedule.h"
#include "service/planner/review.h"

namespace berth::sim {
namespace {

// The planner visits workloads in the order of their UUIDs, so these must not be random.
constexpr std::uint64_t kSimulatedUuids = 0x51b0'0000'0000'8000;

class Replay {
 public:
  Replay(const Scenario& scenario, const World& world, const Strategy& strategy)
      : world_(&world),
        strategy_(&strategy),
        fleet_(world.fleet),
        meter_(fleet_, world.yardstick, world.duration_s),
        placement_random_(scenario.random(Stream::kPlacement)),
        planner_random_(scenario.random(Stream::kPlanner)) {
    // A live ledger resumes from its last change, so that its cool-downs run out as they would.
    fleet_.consumers().for_each([this](const Uuid&, const Cow<Consumer>& consumer) {
      epoch_ = std::max({epoch_, consumer->updated_at, consumer->moved_at});
    });
  }

  Outcome run() {
    const auto& arrivals = world_->arrivals;
    double plan_s = strategy_->rebalancing ? 0 : kNever;
    for (std::size_t next = 0;;) {
      const double departure_s = departures_.empty() ? kNever : departures_.top().first;
      const double arrival_s = next < arrivals.size() ? arrivals[next].arrival_s : kNever;
      now_s_ = std::min({departure_s, arrival_s, plan_s});
      if (now_s_ > world_->duration_s) break;
      meter_.advance(now_s_);
      if (departure_s == now_s_) {
        depart();
      } else if (arrival_s == now_s_) {
        arrive(arrivals[next], {kSimulatedUuids, next});
        ++next;
      } else {
        if (now_s_ < world_->duration_s) rebalance();
        plan_s += strategy_->rebalancing->interval_s;
      }
    }
    outcome_.measures = meter_.finish();
    return std::move(outcome_);
  }

 private:
  using Departure = std::pair<double, Uuid>;

  Transaction begin() {
    changes_.clear();
    return {fleet_, changes_, epoch_ + static_cast<Timestamp>(now_s_)};
  }
  [[nodiscard]] NodeId home_of(const Uuid& uuid) const {
    return fleet_.residences(*fleet_.consumer(uuid)).front().node;
  }

  void arrive(const Arrival& arrival, const Uuid& uuid) {
    Workload workload{uuid.text(), arrival.workload_class};
    if (arrival.memory_mb > 0) workload.resources.push_back({kMemoryMb, arrival.memory_mb});
    workload.resources.push_back({kVcpu, arrival.vcpus});
    strategy_->turn->draw = placement_random_();
    Transaction transaction = begin();
    if (schedule(transaction, *strategy_->chain, workload).is_refusal()) {
      ++outcome_.refusals;
      return;
    }
    const NodeId home = home_of(uuid);
    meter_.touch(home);
    strategy_->turn->next = home + 1;
    departures_.emplace(arrival.departure_s, uuid);
  }

  void depart() {
    const Uuid uuid = departures_.top().second;
    departures_.pop();
    meter_.touch(home_of(uuid));
    fleet_.apply(DropConsumer{uuid});
  }

  void rebalance() {
    Transaction transaction = begin();
    PlanRequest request = strategy_->rebalancing->request;
    request.now = transaction.now();
    request.seed = planner_random_();
    const Plan plan = make_plan(fleet_, *strategy_->chain, request);
    for (const auto& move : plan.moves) {
      meter_.touch(fleet_.find_node(move.from)->id);
      meter_.touch(fleet_.find_node(move.to)->id);
    }
    apply_plan(transaction, *strategy_->chain, plan);
    outcome_.moves += plan.moves.size();
  }

  const World* world_;
  const Strategy* strategy_;
  Fleet fleet_;
  Meter meter_;
  std::mt19937_64 placement_random_;
  std::mt19937_64 planner_random_;
  std::vector<Change> changes_;
  std::priority_queue<Departure, std::vector<Departure>, std::greater<>> departures_;
  Timestamp epoch_ = 1;  // A move at 0 would read as none.
  double now_s_ = 0;
  Outcome outcome_;
};

}  // namespace

Outcome replay(const Scenario& scenario, const World& world, const Strategy& strategy) {
  return Replay(scenario, world, strategy).run();
}

}  // namespace berth::sim
