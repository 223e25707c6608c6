#include "service/plans/rebalancer.h"

#include <cmath>

#include "base/clock.h"
#include "base/log.h"
#include "service/plans/executor_config.h"
#include "service/plans/failed_moves.h"
#include "service/plans/moves_config.h"
#include "service/plans/other_plans.h"
#include "service/plans/rebalancer_config.h"
#include "service/plans/recent_moves.h"
#include "service/plans/retention.h"
#include "service/scheduler/chain.h"

namespace berth {
namespace {

const std::string kSwitches = "switch";
const std::string kRebalancerStop = "rebalancer_stopped";

// One batch of samples often raises several triggers, from several threads and in no fixed order.
int weight_of(std::string_view cause) {
  if (cause == kAskedCause) return 2;
  return cause.starts_with(kOverloadCause) ? 1 : 0;
}

}  // namespace

bool is_rebalancer_stopped(const Fleet& fleet) { return fleet.document(kSwitches, kRebalancerStop) != nullptr; }

std::string why_rebalancer_stopped(const Fleet& fleet) {
  return is_rebalancer_stopped(fleet) ? *fleet.document(kSwitches, kRebalancerStop) : "";
}

void set_rebalancer_stopped(Transaction& transaction, bool stopped, const std::string& why) {
  transaction.record(stopped ? Change(PutDocument{kSwitches, kRebalancerStop, Cow(why)})
                             : DropDocument{kSwitches, kRebalancerStop});
}

Rebalancer::Rebalancer(const JobContext& context)
    : context_(context),
      ticker_(context.ticker("rebalancer", std::chrono::milliseconds(100), Runs::kEverywhere, [this] { tick(); })) {}

void Rebalancer::trigger(std::string cause) {
  const std::scoped_lock lock(mutex_);
  if (!cause_ || weight_of(cause) > weight_of(*cause_)) cause_ = std::move(cause);
}

void Rebalancer::put_off(double seconds) {
  const std::scoped_lock lock(mutex_);
  put_off_until_ = steady_seconds() + seconds;
}

void Rebalancer::set_sufferers(std::vector<Sufferer> sufferers) {
  const std::scoped_lock lock(mutex_);
  sufferers_ = std::move(sufferers);
}

std::optional<std::string> Rebalancer::take_cause(const RebalancerConfig& config, double now) {
  const std::scoped_lock lock(mutex_);
  if (now < put_off_until_) return std::nullopt;
  if (cause_ && now >= planned_at_ + config.trigger_spacing_seconds) return std::exchange(cause_, {});
  const bool is_due =
      config.interval_seconds > 0 && now >= std::max(planned_at_, started_at_) + config.interval_seconds;
  return is_due ? std::optional<std::string>("timer") : std::nullopt;
}

// A plan made amid a burst of placements would be stale at once, and takes the core that they need.
bool Rebalancer::awaits_calm() {
  constexpr std::int64_t kBurst = 20;  // In one tick.
  constexpr int kCalmTicks = 3;
  constexpr int kMostTicksWaited = 300;
  const auto workloads = static_cast<std::int64_t>(context_.writer->snapshot()->consumers().size());
  const bool is_burst = std::abs(workloads - std::exchange(workloads_seen_, workloads)) > kBurst;
  const std::scoped_lock lock(mutex_);
  ticks_waited_ = cause_ ? ticks_waited_ + 1 : 0;
  calm_ticks_ = cause_ && !is_burst ? calm_ticks_ + 1 : 0;
  return cause_ && calm_ticks_ < kCalmTicks && ticks_waited_ < kMostTicksWaited;
}

void Rebalancer::tick() {
  const auto config = context_.config();
  if (const bool leads = context_.replicas->is_leader();
      !leads || is_rebalancer_stopped(*context_.writer->snapshot())) {
    const std::scoped_lock lock(mutex_);
    if (cause_ && !leads) context_.replicas->send(kTriggerTopic, *cause_);
    cause_.reset();
    delivery_.reset();
    return;
  }
  // A trigger waits for the end of the quiet hours, but a plan made before them would be stale by then.
  if (config->of<RebalancerConfig>().is_quiet(unix_time())) {
    delivery_.reset();
    return;
  }
  if (!delivery_) rescue(*config);
  if (const auto cause =
          delivery_ || awaits_calm() ? std::nullopt : take_cause(config->of<RebalancerConfig>(), steady_seconds()))
    plan(*config, *cause);
  if (delivery_ && steady_seconds() >= delivery_->due) deliver(*config);
}

void Rebalancer::plan(const Sections& config, const std::string& cause) {
  planned_at_ = steady_seconds();
  const PlanRequest request = own_request(config);
  StoredPlan stored{Uuid::ordered(), request.now, cause, false, {.reason = "max_moves_per_hour is used up."}};
  if (request.max_moves > 0 || config.of<RebalancerConfig>().max_moves == 0)
    stored.plan = plan_amid_others(*context_.writer->snapshot(), config,
                                   config.of<Chains>().named(config.of<RebalancerConfig>().chain), request);
  planned_at_ = steady_seconds();
  const bool is_new = propose(config, stored);
  const std::scoped_lock lock(mutex_);
  last_run_ = {last_run_.number + 1, request.now, stored.plan.reason, is_new ? std::optional(stored.id) : std::nullopt};
}

Rebalancer::Run Rebalancer::last_run() const {
  const std::scoped_lock lock(mutex_);
  return last_run_;
}

PlanRequest Rebalancer::own_request(const Sections& config) {
  PlanRequest request = config.of<MovesConfig>().plan_request(unix_time());
  request.goal = config.of<RebalancerConfig>().goal;
  request.max_slowdown = config.of<RebalancerConfig>().max_slowdown;
  request.max_moves = config.of<RebalancerConfig>().max_moves;
  request.min_gain = config.of<RebalancerConfig>().min_gain;
  request.survive = config.of<RebalancerConfig>().survive;
  const Snapshot fleet = context_.writer->snapshot();
  request.restraints = restraints_after_failures(*fleet, request.now);
  constexpr Timestamp kHour = 3600;
  std::erase_if(handed_over_,
                [&](const auto& entry) { return request.now >= entry.second + std::max(request.cool_down, kHour); });
  // A move that was handed over counts before it begins. One that has begun is in the ledger, and outlasts a restart.
  std::multiset<Uuid> this_hour = moved_this_hour(*fleet, request.now);
  for (const RecentMove& move : recent_moves(*fleet, request.now))
    request.left_lately.emplace(move.workload, move.from);
  for (const auto& [uuid, time] : handed_over_) {
    if (request.now < time + request.cool_down) request.spared.insert(uuid);
    if (request.now < time + kHour && !this_hour.contains(uuid)) this_hour.insert(uuid);
  }
  if (const std::size_t most = config.of<RebalancerConfig>().max_moves_per_hour; most > 0)
    request.max_moves = std::min(request.max_moves, most - std::min(most, this_hour.size()));
  return request;
}

void Rebalancer::rescue(const Sections& config) {
  if (steady_seconds() < next_rescue_at_) return;
  std::vector<Sufferer> sufferers;
  {
    const std::scoped_lock lock(mutex_);
    sufferers = sufferers_;
  }
  if (sufferers.empty()) {
    last_advice_[1].clear();
    return;
  }
  const Stopwatch watch;
  const PlanRequest request = own_request(config);
  Plan plan = plan_amid_others(*context_.writer->snapshot(), config,
                               config.of<Chains>().named(config.of<RebalancerConfig>().chain), request,
                               [&](const Fleet& fleet, const Chain& chain, const PlanRequest& amid_others) {
                                 return plan_rescues(fleet, chain, sufferers, amid_others);
                               });
  // Workloads that no node can help are tried again and again, which must not take a whole core.
  next_rescue_at_ =
      steady_seconds() + std::max(config.of<RebalancerConfig>().trigger_spacing_seconds, 4 * watch.seconds());
  propose(config, {Uuid::ordered(), request.now, std::string(kRescueCause), false, std::move(plan)});
}

bool Rebalancer::propose(const Sections& config, const StoredPlan& stored) {
  std::vector<std::pair<Uuid, std::string>> advice;
  for (const auto& move : stored.plan.moves) advice.emplace_back(move.workload, move.to);
  const bool hands_over = !config.of<RebalancerConfig>().webhook.url.empty() && send_plan_ != nullptr;
  // Advice that nobody took is not repeated: it would push every other plan out of the store.
  const bool is_taken = hands_over || config.of<ExecutorConfig>().mode == "automatic";
  const bool is_repeated = std::exchange(last_advice_[stored.plan.rescues ? 1 : 0], advice) == advice && !is_taken;
  if (advice.empty() || is_repeated) return false;
  context_.writer->run([&](Transaction& transaction) { add_plan(transaction, config, stored); });
  context_.metrics->counter("plans_proposed_total", "Plans with moves that the rebalancer made unasked.").add();
  log(LogLevel::kInfo, "plan {} proposes {} moves; cause: {}", stored.id.text(), advice.size(), stored.cause);
  if (is_taken && !hands_over) {
    for (const auto& move : stored.plan.moves) handed_over_[move.workload] = stored.time;
  }
  if (hands_over) delivery_ = Delivery{stored};
  return true;
}

void Rebalancer::deliver(const Sections& config) {
  const WebhookConfig& webhook = config.of<RebalancerConfig>().webhook;
  const auto count = [this](const char* result) {
    context_.metrics
        ->counter("webhook_deliveries_total", "Attempts to hand a plan to the webhook.", {{"result", result}})
        .add();
  };
  // The switch may have been thrown while the plan was being made.
  if (webhook.url.empty() || is_rebalancer_stopped(*context_.writer->snapshot())) {
    delivery_.reset();
    return;
  }
  try {
    send_plan_.load()(webhook, delivery_->plan);
    for (const auto& move : delivery_->plan.plan.moves) handed_over_[move.workload] = unix_time();
    count("ok");
    delivery_.reset();
  } catch (const std::exception& error) {
    count("failed");
    const bool gives_up = ++delivery_->attempts >= webhook.attempts;
    log(LogLevel::kWarning, "the webhook did not take plan {}: {}; {}", delivery_->plan.id.text(), error.what(),
        gives_up ? "giving up" : "trying again");
    delivery_->due = steady_seconds() + (webhook.first_pause_seconds * std::exp2(delivery_->attempts - 1));
    if (gives_up) delivery_.reset();
  }
}

const JobRegistration<Rebalancer> kRebalancerRegistration;

}  // namespace berth
