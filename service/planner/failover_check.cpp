#include "service/planner/failover_check.h"

#include "base/text.h"
#include "models/capacity/failover.h"
#include "service/capacity/failover_report.h"

namespace berth {
namespace {

using Names = std::set<std::string>;

// For each report's look beyond the amounts.
constexpr double kShareOfTheTimeLimit = 0.2;
constexpr std::size_t kMostDomainsNamed = 5;

Fleet outcome_of(const Proposal& proposal, std::span<const NodeId> closed = {}) {
  Fleet fleet = proposal.fleet();
  for (const NodeId node : closed) set_closed(fleet, node, true);
  for (const NodeId node : proposal.switched_off()) set_closed(fleet, node, true);
  return fleet;
}

// The domains that can fail before, but not after the proposal. With `among`, it looks at those alone.
Names lost_domains(const Fleet& before, const Proposal& proposal, const Symbol& scope, const Names* among = nullptr,
                   std::span<const NodeId> closed = {}) {
  const double seconds = kShareOfTheTimeLimit * proposal.request().time_limit_seconds;
  Names lost = report_failover(outcome_of(proposal, closed), proposal.chain(), scope, seconds, among).uncovered_names();
  if (lost.empty() || among != nullptr) return lost;
  for (const auto& each : report_failover(before, proposal.chain(), scope, seconds, &lost).uncovered)
    lost.erase(each.domain);
  return lost;
}

// Whether limits on slowdown alone uncover these domains, and only for workloads that had no cover before either. To
// refuse such moves would keep workloads that slow each other together for ever.
bool is_inherited(const Names& lost, const Proposal& proposal, const Symbol& scope) {
  const double seconds = kShareOfTheTimeLimit * proposal.request().time_limit_seconds;
  const Fleet& before = proposal.before_the_goal();
  const Fleet after = outcome_of(proposal);
  const Chain without_limits = proposal.chain().with_filters(
      [](const Chain::FilterStep& step) { return step.filter->reads() != Reads::kResidents; });
  if (!report_failover(after, without_limits, scope, seconds, &lost).uncovered.empty()) return false;
  Names origins;
  for (const auto& domain : report_failover(after, proposal.chain(), scope, seconds, &lost).uncovered) {
    for (const std::string& name : domain.stranded)
      origins.insert(domain_name(before.node(home_of(before, *before.find_consumer(name))), scope));
  }
  return report_failover(before, proposal.chain(), scope, seconds, &origins).uncovered.size() == origins.size();
}

std::string listed(const Names& domains) {
  std::vector<std::string> named;
  for (auto each = domains.begin(); each != domains.end() && named.size() < kMostDomainsNamed; ++each)
    named.push_back(quote(*each));
  return join(named) +
         (domains.size() > named.size() ? fmt::format(" and {} more", domains.size() - named.size()) : "");
}

}  // namespace

void take_back_what_uncovers(Proposal& proposal, Plan& plan) {
  if (!proposal.request().survive) return;
  const Symbol& scope = *proposal.request().survive;
  Names lost;
  for (std::size_t stride = 1; proposal.settled_count() > 0; stride *= 2) {
    if (!lost.empty()) lost = lost_domains(proposal.before_the_goal(), proposal, scope, &lost);
    if (lost.empty() || is_inherited(lost, proposal, scope)) {
      lost = lost_domains(proposal.before_the_goal(), proposal, scope);
      if (lost.empty()) return;
      if (is_inherited(lost, proposal, scope)) {
        plan.uncovered.assign(lost.begin(), lost.end());
        return plan.say(
            fmt::format("Limits on slowdown would strand workloads in a failure of {}, as they would in one of their "
                        "present nodes.",
                        listed(lost)));
      }
    }
    proposal.take_back(stride);
  }
}

void name_uncovered(const Proposal& proposal, std::span<const NodeId> drained, Plan& plan) {
  const PlanContext& context = proposal.context();
  if (context.was_held_back_by_failover)
    plan.say("Some steps were left out to keep room for a failure; with survive set to none, they would not be.");
  if (!context.request.survive) return;
  const Symbol& scope = *context.request.survive;
  plan.survive = scope.empty() ? "node" : scope.text();
  if (drained.empty() && !proposal.has_forced_moves()) return;
  Fleet before = context.start;
  for (const NodeId node : drained) set_closed(before, node, false);
  const Names lost = lost_domains(before, proposal, scope, nullptr, drained);
  if (lost.empty()) return;
  plan.uncovered.assign(lost.begin(), lost.end());
  plan.say(fmt::format("{} overrides survive, and ends failover for {}.",
                       drained.empty() ? "A broken rule" : "The drain", listed(lost)));
}

}  // namespace berth
