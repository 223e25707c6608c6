#include "service/scheduler/packing.h"

#include <cmath>
#include <map>
#include <numeric>
#include <set>

namespace berth {
namespace {

constexpr std::size_t kRestarts = 6;
constexpr std::size_t kMaxBranches = 4096;

bool must_stay_together(const Workload& workload) {
  return workload.constraints.group && workload.constraints.group->policy == Policy::kAffinity;
}

double free_in(const NodePage& page, const Symbol& resource, std::size_t row) {
  const auto& columns = page.resource(resource);
  return std::max<double>(columns.capacity[row] - columns.used[row], columns.room[row]);
}

// Depth-first, tightest node first, trying only one of each set of nodes that look the same.
class PackingSearch {
 public:
  enum class Outcome : std::uint8_t { kFound, kImpossible, kGaveUp };

  PackingSearch(Draft& draft, std::vector<std::size_t> order, std::size_t work_limit)
      : draft_(&draft), order_(std::move(order)), work_limit_(work_limit), demands_(order_.size() + 1) {
    for (std::size_t depth = order_.size(); depth-- > 0;) {
      demands_[depth] = demands_[depth + 1];
      if (const auto& kept = draft.workload(order_[depth]).kept) {
        for (const auto& [node, why] : kept->barred) barred_.insert(node);
      }
      for (const auto& [resource, amount] : draft.workload(order_[depth]).resources) {
        Demand& demand = demands_[depth][resource];
        demand = {demand.total + amount, std::min(demand.least, amount), demand.count + 1};
      }
    }
  }

  Outcome run(const Deadline& deadline) {
    std::vector<std::vector<NodeId>> untried;
    while (untried.size() < order_.size()) {
      if (draft_->work() > work_limit_ || deadline.has_passed()) return Outcome::kGaveUp;
      deepest_ = std::max(deepest_, untried.size());
      untried.push_back(branches(untried.size()));
      while (untried.back().empty()) {
        untried.pop_back();
        if (untried.empty()) return Outcome::kImpossible;
        draft_->lift(order_[untried.size() - 1]);
      }
      draft_->place(order_[untried.size() - 1], untried.back().back());
      untried.back().pop_back();
    }
    return Outcome::kFound;
  }

  // The first item that it never managed to place.
  [[nodiscard]] std::size_t blocker() const { return order_[deepest_]; }

 private:
  struct Demand {
    std::int64_t total = 0;
    std::int64_t least = kMaxAmount;
    std::int64_t count = 0;
  };

  // Gaps too small for any item that is left are waste.
  [[nodiscard]] bool has_room_for_rest(std::size_t depth) const {
    constexpr double kSlack = 1 + 1e-6;
    return std::ranges::all_of(demands_[depth], [&](const auto& entry) {
      const auto& [resource, demand] = entry;
      double room = 0;
      double slots = 0;
      for (const auto& page : draft_->fleet().pages()) {
        for (std::size_t row = 0; row < kPageRows; ++row) {
          const double free = free_in(*page, resource, row) * kSlack;
          const bool may_use =
              draft_->may_use(page->first_id() + static_cast<NodeId>(row)) || draft_->fleet().is_shared(resource);
          if (free < static_cast<double>(demand.least) || !may_use) continue;
          room += free;
          slots += std::floor(free / static_cast<double>(demand.least));
        }
        if (room >= static_cast<double>(demand.total) && slots >= static_cast<double>(demand.count)) return true;
      }
      return false;
    });
  }

  // Equal for nodes between which no built-in plugin could choose.
  [[nodiscard]] std::string looks_of(const Node& node) const {
    const Provider& root = node.root();
    if (node.providers.size() > 1 || barred_.contains(root.uuid)) return root.name;
    std::string looks = fmt::format("{} {}", root.type.id(), root.zone.id());
    const auto add = [&looks](auto... values) { ((looks += ' ', looks += std::to_string(values)), ...); };
    for (const auto& held : root.inventories)
      add(held.resource.id(), held.free(), held.min_unit, held.max_unit, held.step_size);
    for (const auto& trait : root.traits) add(trait.id());
    for (const auto& label : root.labels) add(label.key.id(), label.value.id());
    for (const auto& aggregate : root.aggregates) add(aggregate.high, aggregate.low);
    std::multiset<std::string> groups;
    node.consumers.for_each([&](const Uuid&, const Cow<Consumer>& consumer) {
      if (const auto& group = consumer->constraints().group) groups.insert(group->name);
    });
    for (const auto& group : groups) looks += '\n' + group;
    std::map<std::tuple<ClassSlot, std::int64_t, float, float>, std::int64_t> residents;
    for (const auto& [slot, vcpus, limits, count] : node.cohorts)
      residents[{slot, vcpus, limits.max_slowdown, limits.min_qoe}] = count;
    for (const auto& [kind, count] : residents) std::apply(add, std::tuple_cat(kind, std::tuple(count)));
    return looks;
  }

  // The nodes to try for an item, the most promising last.
  std::vector<NodeId> branches(std::size_t depth) {
    const Workload& workload = draft_->workload(order_[depth]);
    const Ranking ranking = draft_->rank(order_[depth], kMaxBranches, false);
    if (!has_room_for_rest(depth)) return {};
    std::set<std::string> seen;
    std::vector<std::pair<double, NodeId>> by_room;
    for (const auto& scored : ranking.best) {
      const Node& node = draft_->fleet().node(scored.id);
      if (!seen.insert(looks_of(node)).second) continue;
      double room = 0;
      for (const auto& [resource, amount] : workload.resources) {
        room += free_in(draft_->fleet().page_of(node.id), resource, node.id % kPageRows) / static_cast<double>(amount);
      }
      // The first member of an affinity group needs room for the others.
      by_room.emplace_back(must_stay_together(workload) ? room : -room, node.id);
    }
    std::ranges::sort(by_room);
    std::vector<NodeId> nodes;
    nodes.reserve(by_room.size());
    for (const auto& [room, id] : by_room) nodes.push_back(id);
    return nodes;
  }

  Draft* draft_;
  std::vector<std::size_t> order_;
  std::size_t work_limit_;
  std::vector<std::map<Symbol, Demand>> demands_;  // Of the items from each depth on.
  std::set<Uuid> barred_;                          // To some item, which sets them apart from their like.
  std::size_t deepest_ = 0;
};

// Items with the fewest nodes to go to come first, then the largest. Nothing if one has no node even when alone.
std::optional<std::vector<std::size_t>> hardest_first(Draft draft, const Deadline& deadline) {
  std::map<Symbol, double> totals;
  for (std::size_t item = 0; item < draft.size(); ++item) {
    for (const auto& [resource, amount] : draft.workload(item).resources)
      totals[resource] += static_cast<double>(amount);
  }
  std::vector<std::tuple<bool, std::size_t, double>> ease(draft.size());
  for (std::size_t item = 0; item < draft.size(); ++item) {
    const Workload& workload = draft.workload(item);
    if (item > 0 && are_alike(workload, draft.workload(item - 1))) {
      ease[item] = ease[item - 1];
      continue;
    }
    const Ranking ranking = draft.rank(item, 1, false);
    if (ranking.best.empty() || deadline.has_passed()) return std::nullopt;
    double size = 0;
    for (const auto& [resource, amount] : workload.resources) size += static_cast<double>(amount) / totals[resource];
    const int nodes = ranking.considered - std::accumulate(ranking.removed.begin(), ranking.removed.end(), 0);
    ease[item] = {!must_stay_together(workload), nodes, -size};
  }
  std::vector<std::size_t> order(draft.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t item) { return ease[item]; });
  return order;
}

}  // namespace

std::optional<Draft> pack(const Draft& empty, std::size_t most_work, const Deadline& deadline) {
  auto order = hardest_first(empty, deadline);
  if (!order) return std::nullopt;
  // A search that is lost deep in one corner does better to start again with the item that stopped it.
  for (std::size_t attempt = 0; attempt < kRestarts && !deadline.has_passed(); ++attempt) {
    Draft draft = empty;
    const std::size_t one_pass = draft.size() * (draft.fleet().pages().size() + 8);
    PackingSearch search(draft, *order, (most_work >> (attempt + 1)) + (attempt == 0 ? one_pass : 0));
    const auto outcome = search.run(deadline);
    if (outcome == PackingSearch::Outcome::kFound) return draft;
    if (outcome == PackingSearch::Outcome::kImpossible) break;
    const auto blocker = std::ranges::find(*order, search.blocker());
    std::rotate(order->begin(), blocker, blocker + 1);
  }
  return std::nullopt;
}

}  // namespace berth
