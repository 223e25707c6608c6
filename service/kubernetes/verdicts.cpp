#include "service/kubernetes/verdicts.h"

#include <cmath>

#include "service/kubernetes/records.h"
#include "service/scheduler/ranking.h"

namespace berth::kubernetes {
namespace {

constexpr int kTopScore = 10;
constexpr double kDearest = 1e30;  // Keeps a plugin's infinity out of the arithmetic.

// Nodes on which the pod would claim the same.
struct Kindred {
  std::vector<Amount> amounts;
  std::vector<std::string> names;
  OfferRanking ranking;
};

// A synced node is disabled for its taints, and kube-scheduler offers it only to a pod that tolerates them.
void enable_synced(Fleet& fleet, std::span<const std::string> offered) {
  for (const auto& name : offered) {
    const Node* node = fleet.find_node(name);
    if (node == nullptr || !node->root().has_trait(kDisabledTrait) || !is_synced(*node)) continue;
    Provider enabled = node->root();
    std::erase(enabled.traits, kDisabledTrait);
    fleet.apply(PutProvider{Cow(std::move(enabled))});
  }
}

void take_ranking(const Kindred& kindred, bool others_pass, double step, Verdicts& verdicts) {
  const Decision& decision = kindred.ranking.decision;
  double previous = -INFINITY;
  for (const auto& option : decision.options) {
    Verdict& verdict = verdicts[option.node];
    if (decision.best_effort && others_pass) {
      verdict.refusal = "berth: it misses a limit that other nodes meet";
      continue;
    }
    // When no node meets the limits, they come by how far they miss, and the scores must keep that order.
    const double cost = std::clamp<double>(option.cost, -kDearest, kDearest);
    verdict.cost = previous = cost < previous ? previous + step : cost;
  }
  for (const auto& [node, reason] : kindred.ranking.rejected) {
    // The solver for trees finds no claim for a pod that asks for nothing, which fits anywhere.
    if (kindred.amounts.empty() && reason.starts_with(Evaluation::kClaimCheck)) continue;
    verdicts[node].refusal = "berth: " + reason;
  }
}

// The cheapest node gets the top score. A point stands for a tenth of `span` at least, so a trifle stays a trifle;
// and a gap that is worth a point gets one even when a far worse node stretches the scale.
void give_scores(Verdicts& verdicts, double span) {
  std::vector<Verdict*> rising;
  for (auto& [name, verdict] : verdicts) {
    if (verdict.cost) rising.push_back(&verdict);
  }
  std::ranges::sort(rising, {}, [](const Verdict* verdict) { return *verdict->cost; });
  int neutral = kTopScore / 2;
  if (!rising.empty()) {
    const double least = *rising.front()->cost;
    const double scale = std::max(*rising.back()->cost - least, span);
    int score = kTopScore;
    double cost_at_score = least;
    for (Verdict* verdict : rising) {
      const int in_scale = kTopScore - static_cast<int>(std::lround(kTopScore * (*verdict->cost - least) / scale));
      const bool is_worse = *verdict->cost - cost_at_score >= (score == kTopScore ? span / kTopScore : span);
      verdict->score = std::max(std::min(in_scale, is_worse ? score - 1 : score), 0);
      if (std::exchange(score, verdict->score) != verdict->score) cost_at_score = *verdict->cost;
    }
    neutral = (rising[(rising.size() - 1) / 2]->score + rising[rising.size() / 2]->score) / 2;
  }
  for (auto& [name, verdict] : verdicts) {
    if (!verdict.cost && verdict.refusal.empty()) verdict.score = neutral;
  }
}

// The old node is left only as a last resort: the pod is better off there than nowhere.
void steer(const Replacement& replacement, Verdicts& verdicts) {
  const auto is_other = [&](const auto& entry) {
    return entry.first != replacement.from && entry.second.refusal.empty();
  };
  const auto old = verdicts.find(replacement.from);
  if (old != verdicts.end() && std::ranges::any_of(verdicts, is_other)) {
    old->second = {.refusal = "berth: the pod that this one replaces missed its QoE objective here", .is_final = true};
  }
  const auto target = verdicts.find(replacement.to);
  if (target == verdicts.end() || !target->second.refusal.empty()) return;
  for (auto& [name, verdict] : verdicts) verdict.score = name == replacement.to ? kTopScore : 0;
}

}  // namespace

Verdicts judge_nodes(Fleet fleet, const Chain& chain, const KubernetesConfig& config, const Pod& pod,
                     std::span<const std::string> offered, Timestamp now) {
  enable_synced(fleet, offered);
  Verdicts verdicts;
  std::vector<Kindred> groups;
  for (const auto& name : offered) {
    Verdict& verdict = verdicts[name];
    if (const Node* node = fleet.find_node(name)) {
      const auto amounts = pod.amounts_on(*node);
      auto group = std::ranges::find(groups, amounts, &Kindred::amounts);
      if (group == groups.end()) group = groups.insert(group, {amounts});
      group->names.push_back(name);
    } else if (!config.keep_unknown_nodes) {
      verdict = {.refusal = "berth: it does not know this node", .is_final = true};
    }
  }
  bool any_pass = false;
  for (auto& [amounts, names, ranking] : groups) {
    ranking = rank_offer(fleet, chain, pod.workload(amounts), names);
    any_pass = any_pass || (!ranking.decision.best_effort && !ranking.decision.options.empty());
  }
  for (const auto& group : groups) take_ranking(group, any_pass, config.score_span, verdicts);
  give_scores(verdicts, config.score_span);
  if (const auto replacement = expected_replacement(fleet, pod.controller, now)) steer(*replacement, verdicts);
  // A node's own daemons have no choice, and the node may depend on them.
  if (pod.belongs_to_node) {
    for (auto& [name, verdict] : verdicts) verdict.refusal.clear();
  }
  return verdicts;
}

}  // namespace berth::kubernetes
