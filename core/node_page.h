// 256 nodes, in columns. Plugins are called once for each page.
#pragma once

#include <vector>

#include "core/class_mix.h"
#include "core/column.h"
#include "core/node.h"

namespace berth {

// One resource class, summed over each node's tree. All 0 for a node that lacks it.
struct ResourceColumns {
  Symbol resource;
  double page_used = 0;
  double page_capacity = 0;
  std::int32_t least_room = 0;  // These two are the least of the page's nodes.
  float least_per_capacity = 0;
  PerBlock<std::int32_t> least_room_in{};  // In these two, a row with no node counts as 0.
  PerBlock<float> least_used_in{};
  Column<std::int32_t> room{};  // Exact, but only an upper bound on what fits where `NodePage::irregular` is set.
  Column<float> used{};
  Column<float> per_capacity{};  // 1 / capacity, since dividing is slow.
  Column<float> capacity{};
};

// Enough of each NodeDemand to bound what a newcomer would add to the wait.
struct DemandColumns {
  RowSet measured;
  RowSet supplied;  // The use of its memory, link or disk is known.
  Column<float> per_core{};
  Column<float> load{};           // The share of the cores that is wanted, on average.
  Column<float> spare_threads{};  // With up to this many more, nothing can wait.
  Column<float> wait_per_core{};
  Column<float> wait_per_variance{};
};

class NodePage {
 public:
  // Null for a row that holds no node.
  [[nodiscard]] const Node* node(std::size_t row) const {
    const auto& block = blocks_[row / kBlockRows];
    return block ? (*block)[row % kBlockRows].get() : nullptr;
  }
  // A row's node has the id `first_id() + row`.
  [[nodiscard]] NodeId first_id() const { return first_id_; }
  [[nodiscard]] const Mask& present() const { return facts_->present; }
  [[nodiscard]] int node_count() const { return facts_->node_count; }

  [[nodiscard]] const ResourceColumns& resource(const Symbol& resource) const;
  // Nodes that `room` cannot speak for: those with child providers, a minimum unit or a step.
  [[nodiscard]] const RowSet& irregular() const { return facts_->irregular; }
  // Nodes that are disabled or down.
  [[nodiscard]] const RowSet& closed() const { return facts_->closed; }
  // Nodes whose root has the trait.
  [[nodiscard]] const RowSet& with_trait(const Symbol& trait) const;
  // Each aggregate that a root in the page belongs to, with its members.
  [[nodiscard]] const std::vector<std::pair<Uuid, RowSet>>& aggregates() const { return facts_->aggregates; }

  // As `shared_cores`, and the least of those that have any.
  [[nodiscard]] const Column<float>& cores() const { return facts_->cores; }
  [[nodiscard]] float least_cores() const { return facts_->least_cores; }
  // Each class of device that occurs in the page, with the nodes that have it.
  [[nodiscard]] const std::vector<std::pair<Symbol, RowSet>>& devices() const { return facts_->devices; }

  // These hold `Symbol::id()`, so 0 where a node has no value.
  [[nodiscard]] const Column<std::uint32_t>& zones() const { return facts_->zones; }
  [[nodiscard]] const Column<std::uint32_t>& types() const { return facts_->types; }
  [[nodiscard]] const Column<std::uint32_t>& label(const Symbol& key) const;
  // Each type that occurs in the page, once.
  [[nodiscard]] const std::vector<Symbol>& distinct_types() const { return facts_->distinct_types; }

  // Each Node::stamp.
  [[nodiscard]] const Column<std::uint32_t>& stamps() const { return stamps_; }
  // For each block, the stamp of its latest change.
  [[nodiscard]] const PerBlock<std::uint32_t>& block_stamps() const { return block_stamps_; }
  [[nodiscard]] const Column<float>& resident_counts() const { return resident_counts_; }
  [[nodiscard]] const ClassMix& residents() const { return residents_; }
  // Nodes with a resident that has limits of its own.
  [[nodiscard]] const RowSet& guarded() const { return guarded_; }
  // Null until the fleet has samples.
  [[nodiscard]] const DemandColumns* demand() const { return demand_.get(); }

 private:
  friend class Fleet;

  // Copying a page shares 16 blocks rather than 256 nodes.
  using Block = std::array<Cow<Node>, kBlockRows>;

  // What a claim never changes.
  struct Facts {
    Mask present{};
    Column<std::uint32_t> zones{};
    Column<std::uint32_t> types{};
    Column<float> cores{};
    int node_count = 0;
    float least_cores = INFINITY;
    std::vector<std::pair<Symbol, RowSet>> devices;
    RowSet irregular;
    RowSet closed;
    std::vector<Symbol> distinct_types;
    std::vector<std::pair<Symbol, RowSet>> traits;
    std::vector<std::pair<Uuid, RowSet>> aggregates;
    std::vector<std::pair<Symbol, Column<std::uint32_t>>> labels;
  };

  Cow<Node>& slot(std::size_t row) { return blocks_[row / kBlockRows].edit()[row % kBlockRows]; }
  void refresh_facts(std::size_t row);
  void refresh_hardware(std::size_t row);
  void refresh_use(std::size_t row);

  NodeId first_id_ = 0;
  Cow<Facts> facts_{Facts{}};
  std::vector<ResourceColumns> resources_;
  ClassMix residents_;
  RowSet guarded_;
  Cow<DemandColumns> demand_;
  PerBlock<std::uint32_t> block_stamps_{};
  std::array<Cow<Block>, kPageBlocks> blocks_;
  Column<float> resident_counts_{};
  Column<std::uint32_t> stamps_{};
};

}  // namespace berth
