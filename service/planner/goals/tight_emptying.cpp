#include "service/planner/goals/tight_emptying.h"

#include "service/planner/gains.h"

namespace berth {
namespace {

// The search is repeated without the moves that the chain or failover has turned down.
constexpr int kEmptyingPasses = 4;
// A node that takes a workload in cannot be emptied later, which matters most if it had few.
constexpr float kDislikeOfFew = 1;

std::vector<NodeId> sources_of(std::span<const Cells::Hop> hops, const auto& counts) {
  std::vector<NodeId> nodes;
  for (const Cells::Hop& hop : hops) {
    if (counts(hop.from) && std::ranges::count(nodes, hop.from) == 0) nodes.push_back(hop.from);
  }
  return nodes;
}

}  // namespace

void empty_by_counting(Proposal& proposal, std::span<const NodeId> order, const Motive& motive, double limit) {
  using Openings = std::vector<Clearing::Opening>;
  Cells cells(proposal, motive.need);
  std::vector<NodeId> sources;
  std::ranges::copy_if(order, std::back_inserter(sources), [&](NodeId node) {
    return !proposal.fleet().node(node).has_holds() &&
           std::cmp_equal(proposal.fleet().node(node).consumers.size(), cells.count_on(node));
  });
  const auto dislike = [&](NodeId node) {
    if (cells.count_on(node) == 0) return INFINITY;
    return cells.is_touched(node) ? 0 : kDislikeOfFew / static_cast<float>(cells.count_on(node));
  };
  const auto whole_node = [&, none = std::make_shared<const Openings>()](NodeId node) {
    if (cells.count_on(node) == 0 || std::cmp_greater(cells.count_on(node), proposal.moves_left())) return none;
    return std::make_shared<const Openings>(Openings{{cells.items_on(node), 1}});
  };
  const auto count_emptied = [&](std::span<const Cells::Hop> hops) {
    return static_cast<int>(sources_of(hops, [&](NodeId node) { return cells.count_on(node) == 0; }).size());
  };
  const auto settles = [&](Proposal& outcome, const GainStep& step) {
    if (outcome.mean_slowdown() > std::max(limit, proposal.mean_slowdown()) + 1e-6) return false;
    const auto emptied =
        sources_of(step.hops, [&](NodeId node) { return outcome.fleet().node(node).consumers.empty(); });
    if (!emptied.empty() && outcome.settle(emptied)) return true;
    std::erase(sources, step.node);
    return false;
  };
  for (int pass = 0; pass < kEmptyingPasses && proposal.time_left() > 0.1; ++pass) {
    Clearing clearing(cells, dislike);
    const GainSearch search{&cells, &clearing, whole_node, count_emptied, sources};
    const auto steps = find_gains(search, proposal, std::max(proposal.time_left() * 0.4, 0.1));
    if (replay_steps(proposal, cells, steps, motive, limit, settles)) return;
  }
}

}  // namespace berth
