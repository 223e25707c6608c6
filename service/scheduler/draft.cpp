#include "service/scheduler/draft.h"

#include "service/scheduler/fit.h"
#include "service/scheduler/scheduler.h"

namespace berth {
namespace {

// Preparing a chain's plugins takes about as long as scanning this many pages.
constexpr std::size_t kWorkToPrepare = 4;

// A large group is laid out over the pages each time.
std::size_t work_to_prepare(const Fleet& fleet, const Workload& workload) {
  constexpr std::size_t kNodesPerWork = 32;
  const auto& group = workload.constraints.group;
  const GroupCounts* counts = group ? fleet.group_counts(group->name) : nullptr;
  return kWorkToPrepare + (counts != nullptr ? counts->by_node.size() / kNodesPerWork : 0);
}

}  // namespace

bool are_alike(const Workload& a, const Workload& b) {
  return a.workload_class == b.workload_class && a.resources == b.resources && a.constraints == b.constraints &&
         a.project == b.project && a.measured_levels == b.measured_levels && a.kept == b.kept;
}

Draft::Draft(Fleet fleet, const Chain& chain, const std::vector<const Workload*>& workloads, const NodeSet* among)
    : fleet_(std::move(fleet)), chain_(&chain), workloads_(&workloads), among_(among) {}

Ranking Draft::rank(std::size_t item, std::size_t top, bool arriving) {
  Ranking ranking = Evaluation(fleet_, *chain_, workload(item), arriving)
                        .rank({.top = top, .among = among_, .turn = fleet_.consumers().size()});
  work_ += work_to_prepare(fleet_, workload(item)) + (ranking.considered / kPageRows) + (ranking.best.size() / 4);
  return ranking;
}

float Draft::cost_at(std::size_t item, NodeId node) {
  work_ += work_to_prepare(fleet_, workload(item));
  return Evaluation(fleet_, *chain_, workload(item), false).cost(node);
}

std::optional<float> Draft::admitted_cost(std::size_t item, NodeId node) {
  work_ += work_to_prepare(fleet_, workload(item));
  Evaluation evaluation(fleet_, *chain_, workload(item), false);
  return evaluation.admits(node) ? std::optional(evaluation.cost(node)) : std::nullopt;
}

void Draft::place(std::size_t item, NodeId node) {
  Consumer consumer = new_consumer(workload(item));
  if (workload(item).uuid != Uuid()) consumer.uuid = workload(item).uuid;  // One that runs keeps its forecast.
  consumer.allocations = fit(fleet_, fleet_.node(node), workload(item), *chain_);
  placed_.set(item, {node, Cow(std::move(consumer))});
  put_back(item);
}

void Draft::lift(std::size_t item) { fleet_.apply(DropConsumer{consumer(item).uuid}); }

void Draft::put_back(std::size_t item) { fleet_.apply(PutConsumer{placed_.find(item)->consumer}); }

}  // namespace berth
