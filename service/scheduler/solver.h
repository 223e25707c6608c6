// Finds the ways in which one tree, and the providers that share with it, can serve a request's groups.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/fleet.h"

namespace berth {

// For one thread. The fleet and the request must outlive it.
class TreeSolver {
 public:
  // What one provider must serve: a group with a suffix, or one class of the group without.
  struct Need {
    const RequestGroup* group = nullptr;
    std::span<const Amount> amounts;
  };
  struct Pick {
    const Provider* provider = nullptr;
    const Node* tree = nullptr;
  };
  // Receives a pick for each need, and returns whether it wants another solution.
  using Visit = std::function<bool(std::span<const Pick>)>;

  // Beyond `work_limit` steps over all its searches, it throws Error.
  TreeSolver(const Fleet& fleet, const TreeRequest& request, std::size_t work_limit);

  [[nodiscard]] const std::vector<Need>& needs() const { return needs_; }

  // From now on this child serves all that it has an inventory of, and the tree's other VMs nothing. Null lifts that.
  void confine_to(const Provider* vm) { vm_ = vm; }

  // From now on no shared pool serves this class.
  void keep_local(const Symbol& resource) { local_.push_back(resource); }

  // Visits solutions in a fixed order. Returns false if the visitor stopped it.
  bool solve(const Node& anchor, const Visit& visit);

 private:
  using Index = std::uint32_t;
  static constexpr Index kNone = -1;

  struct Member {
    Pick pick;
    Index parent = kNone;
    bool has_children = false;
    int suffixed_groups = 0;  // How many it serves now.
  };
  struct Stock {
    std::int64_t room = 0;
    std::int64_t taken = 0;
  };
  enum class Found : std::uint8_t { kNothing, kSome, kEnough };

  void gather_members(const Node& anchor);
  [[nodiscard]] bool can_serve(const Member& member, const Need& need, const Node& anchor) const;
  bool serves_all_alone(const Node& anchor);
  bool list_options(const Node& anchor);
  [[nodiscard]] bool has_enough_places();
  Found search(std::size_t depth, const Visit& visit);
  bool take(std::size_t need, Index member, int sign);
  [[nodiscard]] bool could_share_subtree(const std::vector<std::size_t>& needs);
  [[nodiscard]] bool has_spread_traits() const;
  [[nodiscard]] bool are_interchangeable(Index a, Index b);
  Stock& stock(Index member, const Symbol& resource);
  void spend(std::size_t steps);

  const Fleet* fleet_;
  const TreeRequest* request_;
  std::size_t work_left_;
  const Provider* vm_ = nullptr;
  std::vector<Symbol> local_;
  std::vector<Need> needs_;
  std::vector<Symbol> resources_;
  std::vector<Amount> repeated_totals_;  // Of the classes that several groups ask for.
  const RequestGroup* spread_group_ = nullptr;
  std::vector<std::vector<std::size_t>> subtrees_;  // Of needs.
  std::vector<std::pair<Uuid, Pick>> sharers_;      // Sorted by aggregate.

  // For the tree in hand. They are members only so that their memory is reused.
  std::vector<Member> members_;
  std::vector<Stock> stocks_;
  std::vector<std::vector<Index>> options_;
  std::vector<std::size_t> order_;
  std::vector<Index> chosen_;
  std::vector<Pick> picks_;
};

// The amounts of a solution, one for each provider and class.
void add_allocations(std::span<const TreeSolver::Need> needs, std::span<const TreeSolver::Pick> picks,
                     std::vector<Allocation>& allocations);

}  // namespace berth
