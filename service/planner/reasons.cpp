#include "service/planner/reasons.h"

#include "base/dates.h"
#include "base/text.h"
#include "service/planner/breaches.h"
#include "service/planner/goal.h"
#include "service/planner/undo.h"

namespace berth {
namespace {

constexpr std::size_t kMostHindrancesNamed = 4;

std::string quoted_node(const Fleet& fleet, NodeId node) { return quote(fleet.node(node).root().name); }

std::string reason_for_room(const Proposal& proposal, const Relocation& move) {
  std::string heir = "a workload that must move";
  proposal.fleet().node(move.from).consumers.scan_from(Uuid(), [&](const Uuid& /*uuid*/, const Cow<Consumer>& each) {
    if (proposal.has_moved(*each)) heir = quote(each->display_name());
    return !proposal.has_moved(*each);
  });
  return fmt::format("It makes room on {} for {}.", quoted_node(proposal.fleet(), move.from), heir);
}

std::string samples_set_aside(const Fleet& fleet, Timestamp now) {
  std::int64_t workloads = 0;
  std::int64_t nodes = 0;
  Timestamp newest = 0;
  fleet.set_aside().for_each([&](const Uuid& uuid, Timestamp last_sample) {
    const Consumer* workload = fleet.consumer(uuid);
    if (workload != nullptr ? workload->constraints().stopped : fleet.tree_of(uuid) == nullptr) return;
    ++(workload != nullptr ? workloads : nodes);
    newest = std::max(newest, last_sample);
  });
  if (newest == 0) return {};
  return fmt::format("Samples that have ended are set aside as stale, the newest {} old (workloads: {}, nodes: {}).",
                     span_in_words(now - newest), workloads, nodes);
}

}  // namespace

std::string reason_for(const Proposal& proposal, const Proposal::Step& step, const Relocation& move,
                       const Fleet& before, const Fleet& after) {
  const Node& source = before.node(move.from);
  const std::string from = quoted_node(before, move.from);
  if (source.is_down()) {
    return fmt::format("Its node {} is down, so it is started anew{}.", from,
                       local_disk_mb(before, *move.before) > 0 ? ", without the data on its local disk" : "");
  }
  if (step.why == kUndoCause) return fmt::format("It goes back to {}.", quoted_node(before, *move.to));
  if (step.why == "room") return reason_for_room(proposal, move);
  if (const Goal* goal = find_goal(step.why)) return goal->explain(before, after, proposal.chain(), move);
  if (step.why == "drain" && !source.is_open()) return fmt::format("Its node {} is being drained.", from);
  if (step.why == kRescueCause && &move == step.moves.data())
    return fmt::format("It misses its QoE objective on {}, and is predicted to meet it on {}.", from,
                       quoted_node(before, *move.to));
  const std::string breach =
      step.why == "rule" ? broken_rule(proposal.context().start, proposal.chain(), *move.before) : "";
  return breach.empty() ? "Its affinity group moves as one." : fmt::format("It moves because {}.", breach);
}

std::string who_may_not_move(const Proposal& proposal) {
  const PlanRequest& request = proposal.request();
  if (!request.only.empty()) return {};
  std::map<std::string_view, std::int64_t> counts;
  Timestamp first_free = INT64_MAX;
  proposal.fleet().consumers().for_each([&](const Uuid& /*uuid*/, const Cow<Consumer>& consumer) {
    const std::string_view why = proposal.has_moved(*consumer) ? "" : proposal.why_fixed(*consumer, Need::kGoal);
    if (!why.empty()) ++counts[why];
    if (const Timestamp free = consumer->moved_at + request.cool_down; why == kCoolingDown && free > request.now)
      first_free = std::min(first_free, free);
  });
  if (counts.empty()) return {};
  std::vector<std::pair<std::string_view, std::int64_t>> commonest(counts.begin(), counts.end());
  std::ranges::stable_sort(commonest, std::greater(), [](const auto& each) { return each.second; });
  commonest.resize(std::min(commonest.size(), kMostHindrancesNamed));
  std::vector<std::string> parts;
  for (const auto& [why, count] : commonest) parts.push_back(fmt::format("{} ({})", count, why));
  std::string sentence = fmt::format("Workloads that may not move: {}.", join(parts));
  if (first_free != INT64_MAX)
    sentence += fmt::format(" The first cool-down ends in {}.", span_in_words(first_free - request.now));
  return sentence;
}

void add_cautions(const Proposal& proposal, Plan& plan) {
  const PlanRequest& request = proposal.request();
  for (std::size_t loss = 1; loss < kLossNames.size(); ++loss) {
    if (const std::size_t count = proposal.moves_with(static_cast<Loss>(loss)); count > 0)
      plan.say(fmt::format("Moves {}: {}.", kLossNames[loss], count));
  }
  const auto has_failed = [](const auto& entry) { return !entry.second.barred.empty(); };
  if (const auto count = std::ranges::count_if(request.restraints, has_failed); count > 0)
    plan.say(fmt::format("Workloads that are kept from a node because a move there failed: {}.", count));
  plan.say(samples_set_aside(proposal.fleet(), request.now));
  plan.timed_out = proposal.context().ran_out_of_time;
  if (plan.timed_out)
    plan.say(fmt::format("The search ran out of time; a time_limit above {} s may find a better plan.",
                         request.time_limit_seconds));
}

}  // namespace berth
