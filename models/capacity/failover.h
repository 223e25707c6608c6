// Could the rest of the fleet take in the workloads of any one node, rack or zone?
//
// It packs by each node's free amounts, under traits, zones, aggregates and hard groups. What lies inside a tree of
// providers, and limits on slowdown, are for its caller to check.
#pragma once

#include <list>
#include <map>

#include "core/group_layout.h"
#include "core/plugin.h"

namespace berth {

// A filter that keeps failover, which plans ask for its scope.
class FailoverKeeper : public Filter {
 public:
  [[nodiscard]] virtual const Symbol& scope() const = 0;
};

// For one thread. The fleet must outlive it, and not change meanwhile.
class Failover {
 public:
  // Workloads that are alike.
  struct Evacuee {
    const Consumer* consumer = nullptr;  // Null for newcomers.
    const Constraints* rules = nullptr;
    std::vector<std::int64_t> amounts;  // By dimension.
    std::int64_t count = 1;
  };
  struct Landing {
    const Consumer* consumer = nullptr;
    NodeId node = 0;
  };
  struct Evacuation {
    std::vector<Landing> landings;
    std::vector<const Consumer*> stranded;
    std::int64_t left = 0;   // Newcomers too.
    bool is_certain = true;  // If not, a longer search might leave fewer.
  };

  // An empty scope is the node. A node without the scope's label is a domain of its own.
  Failover(const Fleet& fleet, const Symbol& scope);

  [[nodiscard]] std::size_t domain_count() const { return domains_.size(); }
  [[nodiscard]] const std::vector<NodeId>& nodes_of(std::size_t domain) const { return domains_[domain]; }
  [[nodiscard]] std::size_t domain_at(NodeId node) const { return domain_at_[node]; }
  [[nodiscard]] std::string name_of(std::size_t domain) const;

  Evacuation evacuate(std::size_t domain);
  // The workloads that all failures would leave, each by itself.
  std::int64_t left_in_all();
  // Whether that is none. Quicker, as it starts with the domain that failed last time.
  bool holds();
  // Whether a search has given up since the last call.
  bool take_doubt() { return std::exchange(has_doubt_, false); }

  // For a node that is to be switched off.
  void close(NodeId node) { is_open_[node] = 0; }

  // Copies of one workload may then be added. `most` is how many each node could take, by NodeId; empty for no limit.
  void expect(const Workload& newcomer, const std::vector<std::int64_t>& most = {});
  void add_newcomers(NodeId node, std::int64_t count);
  // The first domain that one more newcomer on the node would leave worse off, if any.
  std::optional<std::size_t> harmed_by_newcomer(NodeId node);

 private:
  class Packer;
  using Members = std::map<Domain, std::int64_t>;

  [[nodiscard]] std::size_t width() const { return resources_.size() + 1; }
  std::int64_t* free_on(NodeId node) { return &free_[node * width()]; }
  [[nodiscard]] std::vector<std::int64_t> amounts_of(const std::vector<Amount>& resources) const;
  const std::vector<Evacuee>& residents_of(std::size_t domain);
  const std::vector<NodeId>& targets_for(const Constraints& rules);
  Members& members_of(const Group& group);
  void sort_targets();

  const Fleet* fleet_;
  Group scope_;
  std::vector<Symbol> resources_;  // The dimensions. One more counts the newcomers that a node could take.
  std::vector<std::int64_t> free_;
  std::vector<std::int64_t> largest_unit_;
  std::vector<std::uint8_t> is_open_;
  std::vector<std::vector<NodeId>> domains_;
  std::vector<std::size_t> domain_at_;
  std::vector<std::optional<std::vector<Evacuee>>> residents_;
  std::vector<double> weights_;  // What one unit of each dimension counts for in a size.
  std::vector<NodeId> roomiest_first_;
  std::list<std::pair<const Constraints*, std::vector<NodeId>>> targets_;
  std::map<std::string, Members> members_;
  Evacuee newcomer_;
  std::vector<std::int64_t> newcomers_;  // By NodeId.
  std::vector<std::int64_t> left_before_;
  std::vector<std::vector<std::size_t>> relying_on_;  // By NodeId: the domains whose way out uses it.
  std::size_t weakest_ = 0;
  bool is_sorted_ = false;
  bool has_doubt_ = false;
  std::int64_t work_left_ = 400'000'000;
};

}  // namespace berth
