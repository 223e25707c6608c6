// The whole ledger as a value.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/change.h"
#include "core/hold.h"
#include "core/node_page.h"
#include "core/overlays.h"

namespace berth {

// Each decision's work grows with the census. Once it is this long, a workload whose measured levels have no slot yet
// counts in the plain slot of its class; its Tenant still has its own levels.
inline constexpr std::size_t kMostSlotsWithLevels = 1024;

// Beyond this many workloads, what is derived from the whole census follows it in steps.
inline constexpr std::size_t kMostCountedExactly = 512;

// A class that runs in the fleet. Workloads with no class count as one more, with the empty name.
struct CensusEntry {
  Symbol name;
  Cow<WorkloadClass> declared;     // Null if it has no entry.
  std::int64_t count = 0;          // At 0 the slot is free.
  std::optional<Levels> measured;  // Workloads of one class that measure differently have slots of their own.
  std::int64_t settled_count = 0;  // As it was when `Fleet::census_stamp` last changed.

  [[nodiscard]] const Levels* levels() const { return levels_in_force(measured, declared.get()); }
};

// Where a consumer runs, as opposed to where it merely holds shared storage or addresses.
struct Residence {
  NodeId node = 0;
  std::int64_t vcpus = 0;
};

// How many residences a group's members have.
struct GroupCounts {
  std::int64_t total = 0;
  PersistentMap<NodeId, std::int64_t> by_node;
};

// A copy shares all of its memory until one side changes, so snapshots and what-ifs are plain copies. Any number
// of threads may read or copy one that nobody changes. Pointers into a fleet last until it changes.
class Fleet {
 public:
  // These are long, and are compiled once rather than in every file that copies a fleet.
  Fleet();
  Fleet(const Fleet& other);
  Fleet(Fleet&& other) noexcept;
  Fleet& operator=(const Fleet& other);
  Fleet& operator=(Fleet&& other) noexcept;
  ~Fleet();

  [[nodiscard]] std::span<const Cow<NodePage>> pages() const { return pages_; }
  [[nodiscard]] const NodePage& page_of(NodeId id) const { return *pages_[id / kPageRows]; }
  [[nodiscard]] const Node& node(NodeId id) const { return *page_of(id).node(id % kPageRows); }
  [[nodiscard]] std::size_t node_count() const { return node_limit_ - free_ids_.size(); }
  template <typename Visit>
  void for_each_node(Visit visit) const {
    for (const auto& page : pages_) {
      for (std::size_t row = 0; row < kPageRows; ++row) {
        if (const Node* node = page->node(row)) visit(*node);
      }
    }
  }

  // Lookups give null for what does not exist.
  [[nodiscard]] const Node* tree_of(const Uuid& provider) const;
  [[nodiscard]] const Provider* provider(const Uuid& uuid) const;
  [[nodiscard]] const Provider* provider_named(std::string_view name) const;
  [[nodiscard]] const Node* find_node(std::string_view name_or_uuid) const;
  [[nodiscard]] const PersistentMap<std::string, Uuid>& provider_names() const { return provider_names_; }

  // Those with the sharing trait: they also serve every tree with which they have an aggregate in common.
  [[nodiscard]] const PersistentMap<Uuid, std::monostate>& sharing_providers() const { return sharing_; }
  // Whether any of them offers the resource.
  [[nodiscard]] bool is_shared(const Symbol& resource) const;

  [[nodiscard]] const Consumer* consumer(const Uuid& uuid) const;
  [[nodiscard]] const Consumer* find_consumer(std::string_view name_or_uuid) const;
  [[nodiscard]] const PersistentMap<Uuid, Cow<Consumer>>& consumers() const { return consumers_; }
  // At least one; more while it is on the move.
  [[nodiscard]] std::vector<Residence> residences(const Consumer& consumer) const;
  [[nodiscard]] std::vector<const Consumer*> group_members(const std::string& group, std::size_t most = SIZE_MAX) const;
  // Null if it has no members.
  [[nodiscard]] const GroupCounts* group_counts(const std::string& group) const;

  [[nodiscard]] bool knows(NameKind kind, std::string_view name) const;
  // The names beyond the standard ones, and when each was made.
  [[nodiscard]] const PersistentMap<std::string, Timestamp>& added_names(NameKind kind) const {
    return added_names_[static_cast<std::size_t>(kind)];
  }

  [[nodiscard]] const PersistentMap<Symbol, Cow<SlowdownMatrix>>& matrices() const { return matrices_; }
  // The type's own matrix, or else the default one.
  [[nodiscard]] const SlowdownMatrix* matrix_for(const Symbol& node_type) const;
  [[nodiscard]] const PersistentMap<Symbol, Cow<WorkloadClass>>& classes() const { return classes_; }
  [[nodiscard]] const WorkloadClass* declared_class(const Symbol& name) const;
  // Indexed by ClassSlot.
  [[nodiscard]] std::span<const CensusEntry> census() const { return *census_; }
  // New whenever a slot opens or closes, or a sixty-fourth of the workloads has come or gone; in a small fleet, always.
  [[nodiscard]] std::uint32_t census_stamp() const { return census_stamp_; }
  // `census().size()` if no workload of the class runs.
  [[nodiscard]] ClassSlot slot_of(const Symbol& workload_class, const std::optional<Levels>& measured = {}) const;
  [[nodiscard]] ClassSlot slot_of(const Consumer& consumer) const;
  [[nodiscard]] const Levels* levels_of(const Workload& workload) const {
    return levels_in_force(workload.measured_levels, declared_class(workload.workload_class));
  }

  [[nodiscard]] const PersistentMap<Uuid, Cow<Aggregate>>& aggregates() const { return aggregates_; }
  using Documents = PersistentMap<std::string, Cow<std::string>>;
  [[nodiscard]] const PersistentMap<std::string, Documents>& documents_by_kind() const { return documents_; }
  [[nodiscard]] const Documents& documents(std::string_view kind) const;
  [[nodiscard]] const std::string* document(std::string_view kind, std::string_view key) const;
  // By provider and the key of the document. Each is under the nil UUID too.
  [[nodiscard]] const PersistentMap<std::pair<Uuid, std::string>, Cow<Hold>>& holds() const { return holds_; }

  [[nodiscard]] const Overlays& overlays() const { return overlays_; }
  Overlays& overlays() { return overlays_; }
  // New whenever a matrix, a class or an aggregate changes, in any copy of the fleet.
  [[nodiscard]] std::uint32_t rules_stamp() const { return rules_stamp_; }
  // While this count stays the same, so does the node that each NodeId stands for.
  [[nodiscard]] std::uint64_t nodes_removed() const { return nodes_removed_; }

  // For one that was loaded afresh to replace `earlier`, whose NodeIds no longer hold.
  void succeed(const Fleet& earlier) { nodes_removed_ = earlier.nodes_removed_ + 1; }

  // The share of a resource's capacity that is in use, over all nodes.
  [[nodiscard]] double fill(const Symbol& resource) const;

  // Demand is derived from samples, and is gone once the ledger is read back. Null while there are none.
  [[nodiscard]] const TypicalDemand* typical_demand() const { return typical_demand_.get(); }
  // Its own, or else that of workloads like it. A stopped workload wants nothing.
  [[nodiscard]] Cow<DemandForecast> forecast_of(const Workload& workload) const;
  // One outlasts its consumer, so that it follows a workload that is taken off one node and put on another.
  [[nodiscard]] const PersistentMap<Uuid, Cow<DemandForecast>>& forecasts() const { return forecasts_; }
  // The workloads and nodes whose samples are too old to count, each with the time of its last one.
  [[nodiscard]] const PersistentMap<Uuid, Timestamp>& set_aside() const { return set_aside_; }
  // These three reach a node's residents at its next `renew_demand`. A null forecast, or the time 0, withdraws one.
  void set_forecast(const Uuid& workload, Cow<DemandForecast> forecast);
  void set_samples_aside(const Uuid& subject, Timestamp last_sample);
  void set_typical_demand(Cow<TypicalDemand> typical);
  void renew_demand(NodeId id, NodeEvidence evidence);
  // Takes over the matrices, forecasts and overlays of a fleet with the same rules and nodes, and its documents of
  // the kinds that fail `is_own`.
  void take_derived(const Fleet& other, const std::function<bool(const std::string& kind)>& is_own);

  // Keeps the indexes and columns true. It trusts the change: the ledger's rules are the transaction's job.
  void apply(const Change& change);
  // As a PutConsumer for each, but several times faster for many. They must be new, and their providers must exist.
  void add_consumers(std::span<const Cow<Consumer>> consumers);

 private:
  void perform(const PutProvider& change);
  void perform(const TouchProvider& change);
  void perform(const DropProvider& change);
  void perform(const PutConsumer& change);
  void perform(const DropConsumer& change);
  void perform(const PutName& change);
  void perform(const DropName& change);
  void perform(const PutMatrix& change);
  void perform(const DropMatrix& change);
  void perform(const PutClass& change);
  void perform(const DropClass& change);
  void perform(const PutAggregate& change);
  void perform(const PutDocument& change);
  void perform(const DropDocument& change);

  [[nodiscard]] std::optional<NodeId> find_tree(const Uuid& provider) const;
  [[nodiscard]] NodeId id_of(const Uuid& provider) const;
  NodePage& edit_page(NodeId id) { return pages_[id / kPageRows].edit(); }
  Node& edit_node(NodeId id);
  Provider& edit_provider(NodeId id, const Uuid& uuid);
  NodeId open_node();
  void count_sharing(const Provider& provider, int sign);
  void attach(Cow<Provider> provider);
  void detach(const Uuid& provider);
  void reparent(const Cow<Provider>& provider);
  // Adds a consumer's share to its providers, nodes and the census (`sign` 1), or takes it away (-1).
  void count(const Cow<Consumer>& consumer, int sign);
  // The part of `count` that changes nodes. Adds to `trees` those whose columns are now out of date.
  void count_on_nodes(const Cow<Consumer>& consumer, ClassSlot slot, int sign, std::vector<NodeId>& trees);
  void count_member(const std::string& group, NodeId node, int sign);
  void refresh_use(std::span<const NodeId> trees);
  void refresh_facts(NodeId id);
  void count_tenant(Node& node, const Consumer& consumer, const Cohort& change);
  void refresh_demand(NodeId id);
  [[nodiscard]] std::int64_t held_on(const Uuid& provider, const Symbol& resource) const;
  void recount_held(Cow<Provider>& provider) const;
  // Null withdraws it.
  void set_hold(const std::string& key, const std::string* text);
  void count_hold(const std::string& key, const Cow<Hold>& hold, int sign);
  void index(const Cow<Consumer>& consumer);
  ClassSlot count_class(const Consumer& consumer, int sign);
  void redeclare(const Symbol& workload_class, const Cow<WorkloadClass>& declared);

  std::vector<Cow<NodePage>> pages_;
  NodeId node_limit_ = 0;
  std::uint64_t nodes_removed_ = 0;
  std::uint32_t rules_stamp_ = 0;
  std::uint32_t census_stamp_ = 0;
  std::size_t unsettled_changes_ = 0;
  Overlays overlays_;
  PersistentMap<NodeId, std::monostate> free_ids_;
  PersistentMap<Uuid, NodeId> trees_;
  PersistentMap<std::string, Uuid> provider_names_;
  PersistentMap<Uuid, std::monostate> sharing_;
  PersistentMap<Symbol, std::int64_t> shared_offers_;
  PersistentMap<Uuid, Cow<Consumer>> consumers_;
  PersistentMap<std::string, Uuid> consumer_names_;
  PersistentMap<std::pair<std::string, Uuid>, Cow<Consumer>> group_members_;
  PersistentMap<std::string, Cow<GroupCounts>> group_counts_;
  std::array<PersistentMap<std::string, Timestamp>, 2> added_names_;
  PersistentMap<Symbol, Cow<SlowdownMatrix>> matrices_;
  PersistentMap<Symbol, Cow<WorkloadClass>> classes_;
  PersistentMap<Uuid, Cow<Aggregate>> aggregates_;
  PersistentMap<std::string, Documents> documents_;
  PersistentMap<std::pair<Uuid, std::string>, Cow<Hold>> holds_;
  PersistentMap<std::tuple<Uuid, Symbol, Timestamp>, std::int64_t>
      held_steps_;  // By how much more is held from then on.
  Cow<std::vector<CensusEntry>> census_{std::vector<CensusEntry>()};
  PersistentMap<Uuid, std::monostate> in_plain_slots_;  // Despite their measured levels.
  Cow<TypicalDemand> typical_demand_;
  PersistentMap<Uuid, Cow<DemandForecast>> forecasts_;
  PersistentMap<Uuid, Timestamp> set_aside_;
};

// The node on which a consumer with these allocations runs.
inline const Node& node_holding(const Fleet& fleet, const std::vector<Allocation>& allocations) {
  return fleet.node(fleet.residences(Consumer{.allocations = allocations}).front().node);
}
inline NodeId home_of(const Fleet& fleet, const Consumer& consumer) { return fleet.residences(consumer).front().node; }

}  // namespace berth
