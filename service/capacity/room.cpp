#include "service/capacity/room.h"

#include <numeric>

#include "base/clock.h"
#include "base/text.h"
#include "core/group_layout.h"
#include "models/slowdown/model.h"
#include "service/capacity/failover_report.h"
#include "service/capacity/survival.h"
#include "service/scheduler/scheduler.h"

namespace berth {
namespace {

// What fits by a node's own inventories, and the one that runs out first.
std::pair<std::int64_t, const Symbol*> copies_in(const Node& node, const Workload& workload) {
  std::pair<std::int64_t, const Symbol*> least{INT64_MAX, nullptr};
  for (const auto& [resource, amount] : workload.resources) {
    const Inventory* inventory = node.root().inventory(resource);
    const std::int64_t copies = inventory != nullptr && inventory->fits(amount) ? inventory->free() / amount : 0;
    if (copies < least.first) least = {copies, &resource};
  }
  return least;
}

void add_copy(Fleet& fleet, const Workload& workload, std::vector<Allocation> allocations) {
  Consumer consumer = new_consumer(workload);
  consumer.allocations = std::move(allocations);
  fleet.apply(PutConsumer{Cow(std::move(consumer))});
}

// Copies on different nodes are independent, but for groups and shared pools. So each node is filled by itself: by
// division where no filter minds what runs there, and else one copy at a time.
class RoomCounter {
 public:
  RoomCounter(Fleet fleet, const Chain& chain, const Workload& workload, double seconds)
      : fleet_(std::move(fleet)),
        chain_(&chain),
        workload_(&workload),
        seconds_(seconds),
        counts_(fleet_.pages().size() * kPageRows) {}

  // The chain's own order, for when one placement bears on other nodes.
  void place_in_turn() {
    while (!is_out_of_time()) {
      const Ranking ranking = Evaluation(fleet_, *chain_, *workload_).rank({.turn = fleet_.consumers().size()});
      if (ranking.best.empty()) break;
      ++counts_[ranking.best[0].id];
      add_copy(fleet_, *workload_, fit(fleet_, fleet_.node(ranking.best[0].id), *workload_, *chain_));
    }
    name_limits(eligible());
  }

  void fill_each() {
    const auto active = Evaluation(fleet_, *chain_, *workload_).active_filters();
    const auto is_active = [&](std::string_view name) {
      return std::ranges::count(active, name, &Chain::FilterStep::name) > 0;
    };
    const Chain minding = chain_->with_filters(
        [&](const Chain::FilterStep& step) { return is_active(step.name) && !is_a_matter_of_counting(*step.filter); });
    const bool is_plain =
        minding.filters.empty() && workload_->constraints.tree.groups.empty() &&
        std::ranges::none_of(workload_->resources, [&](const Amount& each) { return fleet_.is_shared(each.resource); });
    if (is_active(chain_->keeper_of(Keeps::kGroups))) allow_by_group();
    NodeSet slow;
    eligible().for_each([&](NodeId id) {
      if (!is_plain || fleet_.node(id).providers.size() > 1) return slow.insert(id);
      const auto [copies, resource] = copies_in(fleet_.node(id), *workload_);
      counts_[id] = take_allowance(id, copies);
      ++room_.limits[std::string(counts_[id] < copies ? chain_->keeper_of(Keeps::kGroups) : resource->text())];
    });
    fill_in_rounds(slow, minding);
    name_limits(slow);
  }

  [[nodiscard]] const std::vector<std::int64_t>& counts() const { return counts_; }

  Room result() {
    room_.fits = std::reduce(counts_.begin(), counts_.end());
    const auto most = std::ranges::max_element(room_.limits, {}, [](const auto& entry) { return entry.second; });
    if (most != room_.limits.end()) {
      room_.limited_by = most->first;
    } else {
      const auto miss = Evaluation(fleet_, *chain_, *workload_).nearest_miss(nullptr);
      room_.limited_by = miss ? std::string_view(miss->filter) : chain_->keeper_of(Keeps::kCapacity);
    }
    return room_;
  }

 private:
  bool is_out_of_time() { return room_.is_lower_bound = watch_.seconds() > seconds_; }

  // The nodes that would do if they were empty.
  NodeSet eligible() {
    const bool heeds_closed = chain_->keeps(Keeps::kCapacity);
    NodeSet open;
    fleet_.for_each_node([&](const Node& node) {
      if ((node.is_open() || !heeds_closed) && !node.root().has_trait(kSharingTrait)) open.insert(node.id);
    });
    const Chain fixed = chain_->reading_at_most(Reads::kNode);
    return Evaluation(fleet_, fixed, *workload_).passing(open);
  }

  void allow_by_group() {
    group_ = &*workload_->constraints.group;
    for (const Consumer* member : fleet_.group_members(group_->name)) {
      for (const Residence& home : fleet_.residences(*member)) ++members_[domain_of(fleet_, *group_, home.node)];
    }
    if (!group_->attracts() || !members_.empty()) return;
    const Ranking first = Evaluation(fleet_, *chain_, *workload_).rank({.turn = fleet_.consumers().size()});
    if (!first.best.empty()) members_[domain_of(fleet_, *group_, first.best[0].id)] = 0;
  }

  std::int64_t take_allowance(NodeId node, std::int64_t wanted) {
    if (group_ == nullptr) return wanted;
    const Domain domain = domain_of(fleet_, *group_, node);
    if (!group_->scope.empty() && domain.first == 0) return 0;
    if (group_->attracts()) return members_.contains(domain) ? wanted : 0;
    const std::int64_t taken = std::clamp<std::int64_t>(group_->max_per_domain - members_[domain], 0, wanted);
    members_[domain] += taken;
    return taken;
  }

  void fill_in_rounds(NodeSet left, const Chain& minding) {
    for (bool is_filling = true; is_filling && !room_.is_lower_bound;) {
      is_filling = false;
      const NodeSet passing = Evaluation(fleet_, minding, *workload_).passing(std::exchange(left, {}));
      passing.for_each([&](NodeId id) {
        if (is_out_of_time()) return;
        auto allocations = fit(fleet_, fleet_.node(id), *workload_, *chain_);
        if (allocations.empty() || take_allowance(id, 1) == 0) return;
        add_copy(fleet_, *workload_, std::move(allocations));
        ++counts_[id];
        left.insert(id);
        is_filling = true;
      });
    }
  }

  void name_limits(const NodeSet& nodes) {
    Evaluation evaluation(fleet_, *chain_, *workload_);
    for (std::size_t page = 0; page < fleet_.pages().size(); ++page) {
      if (nodes.rows(page) == nullptr) continue;
      for (const Miss& miss : evaluation.misses(*fleet_.pages()[page], *nodes.rows(page))) {
        const bool lacks_room =
            miss.filter == chain_->keeper_of(Keeps::kCapacity) || miss.filter == Evaluation::kClaimCheck;
        ++room_.limits[lacks_room ? scarcest_on(miss.id) : miss.filter];
      }
    }
  }

  // A shared pool's class has no room on the node itself, and counts only if nothing else is short.
  [[nodiscard]] std::string scarcest_on(NodeId id) const {
    const auto scarcest = std::ranges::min_element(workload_->resources, {}, [&](const Amount& wanted) {
      const double copies =
          fleet_.page_of(id).resource(wanted.resource).room[id % kPageRows] / static_cast<double>(wanted.amount);
      return fleet_.is_shared(wanted.resource) ? std::max(copies, 1 - 1e-9) : copies;
    });
    return std::string(scarcest->resource.text());
  }

  Fleet fleet_;
  const Chain* chain_;
  const Workload* workload_;
  double seconds_;
  Stopwatch watch_;
  std::vector<std::int64_t> counts_;  // By NodeId.
  const Group* group_ = nullptr;
  std::map<Domain, std::int64_t> members_;
  Room room_;
};

// Without samples, berth gives every slowdown as 1, which would promise too much.
double known_mean_slowdown(const Fleet& fleet, const DegradationIndexes& indexes) {
  const double mean = mean_slowdown(fleet, indexes);
  return fleet.typical_demand() != nullptr || mean > 1 ? mean : NAN;
}

}  // namespace

Room count_room(Fleet fleet, const Chain& chain, const RoomRequest& request) {
  Workload workload = request.workload;
  workload.name.clear();
  check_group(fleet, workload);
  const Deadline deadline(request.time_limit_seconds);
  const bool is_today = request.scenario.is_today();
  const double before = is_today ? NAN : known_mean_slowdown(fleet, chain.indexes);
  if (auto rehoming = play_out(fleet, chain, request.scenario, deadline.left());
      rehoming.untried > 0 || !rehoming.stranded.empty()) {
    return {.limited_by = rehoming.stranded.empty()     ? "time_limit"
                          : request.scenario.growth > 1 ? "growth"
                                                        : "without",
            .is_lower_bound = rehoming.stranded.empty(),
            .stranded = std::move(rehoming.stranded),
            .note = rehoming.untried == 0
                        ? ""
                        : fmt::format("Time ran out with {} workloads still to be placed. Raise time_limit.",
                                      rehoming.untried)};
  }
  RoomCounter counter(fleet, chain, workload, deadline.left() / (request.survive ? 2 : 1));
  const bool keeps_failover = chain.has_filter_reading(Reads::kFleet);
  keeps_failover ? counter.place_in_turn() : counter.fill_each();
  Room room = counter.result();
  if (!is_today)
    std::tie(room.slowdown_before, room.slowdown_after) = std::pair(before, known_mean_slowdown(fleet, chain.indexes));
  if (!request.survive) return room;
  const auto uncovered = report_failover(fleet, chain, *request.survive, deadline.left() / 4).uncovered_names();
  room.uncovered.assign(uncovered.begin(), uncovered.end());
  if (room.fits == 0) return room;
  if (std::ranges::count(failover_scopes(chain), *request.survive) == 0) {
    room.note = fmt::format(
        "The count is for the best spread that berth finds. The chain {} does not keep to that "
        "spread, so placing this many with it may end failover sooner. The filter failover, with "
        "the same scope, prevents that.",
        quote(chain.name));
  }

  // After a failure, the group's rule is counted anew.
  Workload alone = workload;
  alone.constraints.group.reset();
  const Chain plain = chain.reading_at_most(Reads::kGroup);
  RoomCounter places(fleet, plain, alone, deadline.left() / 2);
  const bool differs = keeps_failover || workload.constraints.group;
  if (differs) places.fill_each();
  const Survival survival = count_surviving(fleet, *request.survive, chain.node_filters, workload, counter.counts(),
                                            (differs ? places : counter).counts(), deadline.left());
  if (survival.count < room.fits) room.limited_by = "failover";
  room.fits = survival.count;
  room.is_lower_bound = room.is_lower_bound || survival.is_lower_bound;
  return room;
}

}  // namespace berth
