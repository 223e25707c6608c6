#include "service/placing/batch.h"

#include <map>
#include <set>

#include "base/text.h"
#include "models/slowdown/model.h"
#include "service/placing/schedule.h"
#include "service/scheduler/draft.h"
#include "service/scheduler/packing.h"

namespace berth {
namespace {

constexpr float kLeastGain = 1e-5F;
constexpr std::size_t kMaxImprovingWork = 200'000;
constexpr std::size_t kImprovingWorkPerWorkload = 4'000;

void check_batch(const Fleet& fleet, std::span<const Workload> workloads) {
  std::set<std::string> names;
  std::map<std::string_view, const Group*> groups;
  for (std::size_t at = 0; at < workloads.size(); ++at) {
    const Workload& workload = workloads[at];
    const auto uuid = Uuid::parse(workload.name);
    if (!workload.name.empty() && !names.insert(uuid ? uuid->text() : workload.name).second) {
      invalid("workloads[{}].name: {} is in the batch twice.", at, quote(workload.name));
    }
    const auto& group = workload.constraints.group;
    if (!group) continue;
    const auto [known, is_new] = groups.emplace(group->name, &*group);
    if (is_new) check_group(fleet, workload);
    if (*known->second != *group)
      invalid("workloads[{}].group: {} has another policy, scope or max_per_domain above.", at, quote(group->name));
  }
}

// For a batch that draws on reservations, whose places are chosen already.
std::vector<Decision> schedule_in_turn(Transaction& transaction, const Chain& chain,
                                       std::span<const Workload> workloads) {
  std::vector<Decision> decisions;
  for (const Workload& workload : workloads) {
    if (decisions.emplace_back(schedule(transaction, chain, workload)).is_refusal()) return {decisions.back()};
  }
  return decisions;
}

bool relocate(Draft& draft, std::size_t item) {
  const NodeId home = draft.node_of(item);
  draft.lift(item);
  const Ranking ranking = draft.rank(item, 1, false);
  const bool gains = !ranking.best.empty() && !ranking.best_effort &&
                     ranking.best.front().cost < draft.cost_at(item, home) - kLeastGain;
  gains ? draft.place(item, ranking.best.front().id) : draft.put_back(item);
  return gains;
}

bool exchange(Draft& draft, std::size_t a, std::size_t b) {
  const NodeId home_a = draft.node_of(a);
  const NodeId home_b = draft.node_of(b);
  Draft trial = draft;
  trial.lift(a);
  float change = -trial.cost_at(a, home_a);
  trial.lift(b);
  change -= trial.cost_at(b, home_b);
  for (const auto& [item, target] : {std::pair(a, home_b), std::pair(b, home_a)}) {
    const auto cost = trial.admitted_cost(item, target);
    change += cost.value_or(0);
    if (!cost) {
      draft.charge_as(trial);
      return false;
    }
    trial.place(item, target);
  }
  draft.charge_as(trial);
  if (change > -kLeastGain) return false;
  draft = std::move(trial);
  return true;
}

// The whole batch is known, so there is no later arrival to bet on: it lowers the cost itself, without the rebate.
void improve(Draft& draft) {
  const std::size_t limit = draft.work() + std::min(kMaxImprovingWork, kImprovingWorkPerWorkload * draft.size());
  const auto differ = [&](std::size_t a, std::size_t b) {
    return draft.node_of(a) != draft.node_of(b) && !are_alike(draft.workload(a), draft.workload(b));
  };
  for (bool gained = true; gained && draft.work() < limit;) {
    gained = false;
    for (std::size_t item = 0; item < draft.size() && draft.work() < limit; ++item) gained |= relocate(draft, item);
    if (gained || !knows_of_slowdown(draft.fleet())) continue;
    for (std::size_t a = 0; a < draft.size() && draft.work() < limit; ++a) {
      for (std::size_t b = 0; b < a && draft.work() < limit; ++b) gained |= differ(a, b) && exchange(draft, a, b);
    }
  }
}

}  // namespace

std::vector<Decision> schedule_batch(Transaction& transaction, const Chain& chain,
                                     std::span<const Workload> workloads) {
  const Fleet& fleet = transaction.fleet();
  check_batch(fleet, workloads);
  if (std::ranges::any_of(workloads, [](const Workload& each) { return !each.constraints.reservation.empty(); })) {
    Fleet copy = fleet;
    std::vector<Change> discarded;
    Transaction rehearsal(copy, discarded, transaction.now());
    auto trial = schedule_in_turn(rehearsal, chain, workloads);
    return trial.front().is_refusal() ? trial : schedule_in_turn(transaction, chain, workloads);
  }
  std::vector<Decision> decisions(workloads.size());
  std::vector<std::size_t> positions;
  std::vector<const Workload*> fresh;
  for (std::size_t at = 0; at < workloads.size(); ++at) {
    if (auto earlier = earlier_decision(fleet, chain, workloads[at])) {
      decisions[at] = std::move(*earlier);
    } else {
      positions.push_back(at);
      fresh.push_back(&workloads[at]);
    }
  }

  Draft draft(fleet, chain, fresh);
  std::vector<Ranking> rankings(fresh.size());
  for (std::size_t item = 0; item < fresh.size(); ++item) {
    rankings[item] = draft.rank(item, chain.alternates + 1, true);
    if (!rankings[item].best.empty()) {
      draft.place(item, rankings[item].best.front().id);
      continue;
    }
    auto packed = pack(Draft(fleet, chain, fresh));
    if (!packed) {
      Decision refused = refusal(draft.fleet(), chain, *fresh[item]);
      if (refused.name.empty()) refused.name = fmt::format("workloads[{}]", positions[item]);
      return {refused};
    }
    draft = std::move(*packed);
    break;
  }
  if (fresh.size() > 1 && chain.has_absolute_costs()) improve(draft);

  for (std::size_t item = 0; item < fresh.size(); ++item) {
    Ranking& ranking = rankings[item];
    const NodeId node = draft.node_of(item);
    // Alternates must still have room once the whole batch has landed.
    Evaluation afterwards(draft.fleet(), chain, *fresh[item], !chain.has_absolute_costs());
    std::erase_if(ranking.best,
                  [&](const ScoredNode& other) { return other.id == node || !afterwards.admits(other.id); });
    for (auto& other : ranking.best) other = afterwards.score(other.id);
    ranking.best.insert(ranking.best.begin(),
                        Evaluation(fleet, chain, *fresh[item], !chain.has_absolute_costs()).score(node));
    Decision& decision = decisions[positions[item]] = describe(fleet, chain, *fresh[item], std::move(ranking));
    Consumer consumer = draft.consumer(item);
    decision.uuid = consumer.uuid;
    decision.name = consumer.display_name();
    transaction.write_consumer(std::move(consumer));
  }
  for (auto& decision : decisions) {
    decision.slowdown = predicted_slowdown(fleet, *fleet.consumer(decision.uuid), chain.indexes);
  }
  return decisions;
}

}  // namespace berth
