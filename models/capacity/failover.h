// Could the rest of the fleet take in the workloads of any one node, rack or zone?
//
// It packs by each node's free amounts, under NodeRules and hard groups. What lies inside a tree of providers, and
// limits on slowdown, are for its caller to check. The workloads of nodes that are down need room in every failure.
#pragma once

#include <map>
#include <set>

#include "core/group_layout.h"
#include "models/capacity/node_rules.h"

namespace berth {

// A filter that keeps failover, which plans ask for its scope.
class FailoverKeeper : public Filter {
 public:
  [[nodiscard]] virtual const Symbol& scope() const = 0;
  [[nodiscard]] Reads reads() const final { return Reads::kFleet; }
};

// The node's value for the scope, or else its own name.
std::string domain_name(const Node& node, const Symbol& scope);

// For one thread.
class Failover {
 public:
  // Workloads that are alike.
  struct Evacuee {
    const Consumer* consumer = nullptr;  // Null for newcomers.
    const NodeRules::Allowed* allowed = nullptr;
    const Group* group = nullptr;       // Null unless its policy is hard.
    std::vector<std::int64_t> amounts;  // By dimension.
    std::int64_t count = 1;

    [[nodiscard]] bool is_like(const Evacuee& other) const {
      return allowed == other.allowed && amounts == other.amounts &&
             (group != nullptr && other.group != nullptr ? *group == *other.group : group == other.group);
    }
  };
  struct Landing {
    const Evacuee* evacuee = nullptr;  // It lasts until the next `follow`.
    NodeId node = 0;
  };
  struct Evacuation {
    std::vector<Landing> landings;
    std::vector<const Consumer*> stranded;
    std::int64_t left = 0;   // Newcomers too.
    bool is_certain = true;  // If not, a longer search might leave fewer.
  };

  // How hard `evacuate` tries once first fit has left some. kQuickest only asks whether any way could exist.
  enum class Effort : std::uint8_t { kFirstFit, kQuickest, kAllOrNothing, kFewestLeft };

  // An empty scope is the node. A node without the scope's label is a domain of its own.
  Failover(const Fleet& fleet, const Symbol& scope, Filters node_filters);

  [[nodiscard]] const Fleet& fleet() const { return fleet_; }
  [[nodiscard]] std::size_t domain_count() const { return domains_.size(); }
  [[nodiscard]] const std::vector<NodeId>& nodes_of(std::size_t domain) const { return domains_[domain]; }
  [[nodiscard]] std::size_t domain_at(NodeId node) const { return domain_at_[node]; }
  [[nodiscard]] std::string name_of(std::size_t domain) const {
    return domain_name(fleet_.node(domains_[domain].front()), scope_.scope);
  }

  Evacuation evacuate(std::size_t domain, Effort effort = Effort::kFewestLeft);
  // Orders the nodes by the room that they have now, which helps first fit.
  void sort_targets();
  // Each domain then first tries a few nodes of its own, as in a large fleet, so that no node is every domain's way
  // out.
  void spread_ways() { spreads_ = true; }

  // Takes up a fleet with the same nodes, in which workloads have moved. Returns the nodes that differ.
  std::vector<NodeId> follow(const Fleet& later);
  // These two speak of the last `follow`. The homeless are the workloads of nodes that are down.
  [[nodiscard]] bool has_gained_room() const { return has_gained_room_; }
  bool has_homeless_changed();
  // For a node that is to be switched off, or is not after all.
  void set_switched_off(NodeId node, bool is_off) { is_open_[node] = !is_off && fleet_.node(node).is_open() ? 1 : 0; }
  // Whether the node is open, and has these amounts free.
  [[nodiscard]] bool has_room(NodeId node, std::span<const std::int64_t> amounts) const;

  // Copies of one workload may then be added.
  void name_newcomer(const Workload& newcomer);
  // The same, where `most` is how many each node could take, by NodeId.
  void expect(const Workload& newcomer, const std::vector<std::int64_t>& most);
  void add_newcomers(NodeId node, std::int64_t count);
  // No spread of more newcomers than this lets the domain fail.
  std::int64_t most_newcomers_without(std::size_t domain);
  // Whether a newcomer in the domain could plainly go elsewhere, beside what `taken` says is spoken for on each node.
  bool has_place_for_newcomer(std::size_t domain, const std::function<std::span<const std::int64_t>(NodeId)>& taken);
  // A hard group's new member bars, or draws, the others, so these are at stake wherever it goes.
  [[nodiscard]] std::vector<std::size_t> domains_of_newcomers_group() const;

 private:
  class Packer;
  static constexpr std::int64_t kMostWork = 400'000'000;
  static constexpr std::size_t kMostNodesOfASmallFleet = 256;
  using Members = std::map<Domain, std::int64_t>;

  [[nodiscard]] std::size_t width() const { return resources_.size() + 1; }
  std::int64_t* free_on(NodeId node) { return &free_[node * width()]; }
  [[nodiscard]] std::vector<std::int64_t> amounts_of(const std::vector<Amount>& resources) const;
  void count_free(const Node& node);
  [[nodiscard]] bool is_harder(const Evacuee& a, const Evacuee& b) const;
  [[nodiscard]] NodeId source_of(const Consumer& consumer) const;
  const std::vector<Evacuee>& residents_of(std::size_t domain);
  const std::vector<const Evacuee*>& homeless();
  std::vector<const Evacuee*> evacuees_of(std::size_t domain);
  Evacuation pack(std::size_t domain, std::vector<const Evacuee*> evacuees, Effort effort);
  const std::vector<NodeId>& targets_for(const NodeRules::Allowed* allowed);
  // In a large fleet, without those that could not take it even alone.
  const std::vector<NodeId>& targets_for(const Evacuee& evacuee);
  Members& members_of(const Group& group);
  // Puts so many of them on the node; a negative count takes them off.
  void occupy(const Evacuee& evacuee, NodeId node, std::int64_t count);
  [[nodiscard]] std::int64_t copies_in(std::span<const std::int64_t> amounts) const;

  Fleet fleet_;
  Group scope_;
  NodeRules rules_;
  std::vector<Symbol> resources_;  // The dimensions. One more counts the newcomers that a node could take.
  std::vector<std::int64_t> free_;
  std::vector<std::int64_t> free_at_rest_;  // Without newcomers and evacuees.
  std::vector<std::int64_t> largest_unit_;
  std::vector<std::uint8_t> is_open_;
  std::vector<std::vector<NodeId>> domains_;
  std::vector<std::size_t> domain_at_;
  std::set<std::size_t> with_down_nodes_;
  std::vector<std::optional<std::vector<Evacuee>>> residents_;
  std::optional<std::vector<const Evacuee*>> homeless_;
  std::vector<double> weights_;  // What one unit of each dimension counts for in a size.
  std::vector<NodeId> roomiest_first_;
  std::map<const NodeRules::Allowed*, std::vector<NodeId>> targets_;
  std::map<const NodeRules::Allowed*, std::map<std::vector<std::int64_t>, std::vector<NodeId>>> targets_by_size_;
  std::map<std::string, Members> members_;
  Evacuee newcomer_;
  std::vector<std::int64_t> newcomers_;  // By NodeId.
  std::vector<std::int64_t> spare_;      // Summed over the open nodes at `expect`, and then the copies that fit.
  std::vector<Uuid> homeless_before_;
  bool is_sorted_ = false;
  bool spreads_ = false;
  bool has_gained_room_ = false;
  std::int64_t work_left_ = kMostWork;
};

}  // namespace berth
