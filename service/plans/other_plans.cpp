#include "service/plans/other_plans.h"

#include <ranges>

#include "service/plans/moves_config.h"
#include "service/plans/progress.h"
#include "service/scheduler/chain.h"

namespace berth {
namespace {

struct OpenPlan {
  StoredPlan stored;
  Standing standing = Standing::kIdle;
  std::set<std::size_t> left_out;  // Its moves that have ended, or that a newer drain takes over.
};

bool could_be_open(const Fleet& fleet, const StoredPlan& stored) {
  const std::string id = stored.id.text();
  bool has_progress = false;
  fleet.documents(kProgressDocuments).scan_from(id, [&](const std::string& key, const auto& /*text*/) {
    has_progress = key.starts_with(id);
    return false;
  });
  return has_progress || stored.plan.drains || kApprovals.has(fleet, id);
}

// The oldest first. Of several drains of one node, only the newest counts, which may be the one being made.
std::vector<OpenPlan> open_plans(const Fleet& fleet, const Sections& config, const PlanRequest& request) {
  std::set<std::string> taken_over;
  for (const std::string& name : request.drain) {
    if (const Node* node = fleet.find_node(name)) taken_over.insert(node->root().name);
  }
  const auto is_taken_over = [&](const std::string& node) { return taken_over.contains(node); };
  const auto plans = live_plans(fleet);
  std::vector<OpenPlan> found;
  for (const auto& stored : plans | std::views::reverse) {
    if (!could_be_open(fleet, *stored)) continue;
    OpenPlan open{*stored};
    const Plan& plan = open.stored.plan;
    const auto progress = progress_of(fleet, open.stored);
    open.standing = standing_of(fleet, open.stored, progress, request.now, config.of<MovesConfig>().timeout_seconds);
    const bool is_replaced = plan.drains && std::ranges::all_of(plan.drained, is_taken_over);
    for (std::size_t at = 0; at < progress.size(); ++at) {
      const bool waits = progress[at].state == MoveState::kWaiting;
      if (progress[at].has_ended() || (waits && (is_replaced || is_taken_over(plan.moves[at].from))))
        open.left_out.insert(at);
    }
    if (open.standing != Standing::kIdle || plan.goal == "drain")
      taken_over.insert(plan.drained.begin(), plan.drained.end());
    if (open.standing != Standing::kIdle && open.left_out.size() < progress.size()) found.push_back(std::move(open));
  }
  std::ranges::reverse(found);
  return found;
}

// The workload counts on its target, and a hold keeps its room on the source, which is not free until it has left.
void anticipate(Fleet& fleet, PlanRequest& request, const Relocation& move, const Uuid& plan) {
  fleet.apply(PutConsumer{move.after});
  Hold source{move.before->allocations};
  std::erase_if(source.allocations,
                [&](const Allocation& each) { return std::ranges::count(move.after->allocations, each) > 0; });
  fleet.apply(PutDocument{kHoldDocuments, "plan " + move.before->uuid.text(), Cow(source.text())});
  request.restraints[move.before->uuid].why_it_stays = fmt::format("the plan {} moves it", plan.text());
}

Plan plan_after(std::span<const OpenPlan> others, Standing least, Fleet fleet, const Sections& config,
                const Chain& chain, PlanRequest request, const PlanSearch& search) {
  close_nodes(fleet, request.drain);
  std::size_t moves = 0;
  for (const auto& [stored, standing, left_out] : others) {
    if (standing < least) continue;
    for (const std::string& name : stored.plan.drained) {
      if (const Node* node = fleet.find_node(name)) set_closed(fleet, node->id, true);
    }
    const Chain& theirs = config.of<Chains>().named_or_default(stored.plan.chain);
    for (const Relocation& move : review_plan(fleet, theirs, stored.plan, left_out).holding) {
      anticipate(fleet, request, move, stored.id);
      ++moves;
    }
  }
  Plan plan = search(fleet, chain, request);
  if (moves > 0) plan.say(fmt::format("It allows for the moves of open drains and of plans under way: {}.", moves));
  return plan;
}

}  // namespace

Plan plan_amid_others(const Fleet& fleet, const Sections& config, const Chain& chain, const PlanRequest& request,
                      const PlanSearch& search) {
  const std::vector<OpenPlan> others = open_plans(fleet, config, request);
  const auto plan_with = [&](Standing least) {
    return plan_after(others, least, fleet, config, chain, request, search);
  };
  if (request.drain.empty() || std::ranges::count(others, Standing::kProposedDrain, &OpenPlan::standing) == 0)
    return plan_with(Standing::kOpenDrain);
  // A drain that was only proposed may have been a question, so it does not stand in the way of another.
  Plan with_all = plan_with(Standing::kProposedDrain);
  if (with_all.stranded.empty()) return with_all;
  Plan alone = plan_with(Standing::kOpenDrain);
  if (alone.stranded.size() >= with_all.stranded.size()) return with_all;
  alone.say("It needs room that an earlier plan to drain an open node counts on, so carry out only one of the two.");
  return alone;
}

}  // namespace berth
