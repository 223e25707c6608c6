// A fleet as amounts alone, for searches that try millions of moves. A cell is a provider that has inventories, such as
// a NUMA cell. The model knows room, shapes, the rules of nodes and anti-affinity; a Proposal judges the rest.
#pragma once

#include <deque>

#include "service/planner/proposal.h"

namespace berth {

// For one thread. The context of the proposal that it last read must outlive it.
class Cells {
 public:
  static constexpr std::size_t kMostClasses = 8;
  static constexpr std::size_t kMostParts = 4;
  using Sizes = std::array<std::int32_t, kMostClasses>;
  using Spots = std::array<std::uint16_t, kMostParts>;  // For each part, its cell's place in the node.
  using ItemId = std::uint32_t;

  // Workloads that a search need not tell apart.
  struct Kind {
    Workload example;
    std::vector<Sizes> parts;  // Two that have a class in common lie on different cells.
    float size = 0;            // In average cells.
    std::optional<NodeSet> allowed;
  };
  struct Item {
    Cow<Consumer> consumer;
    std::size_t kind = 0;
    NodeId node = 0;
    Spots spots{};
    bool may_move = false;
    float price = 0;
  };
  struct Hop {
    ItemId item = 0;
    NodeId from = 0;
    Spots from_spots{};
    NodeId to = 0;
    Spots spots{};
  };
  struct Fit {
    Spots spots{};
    float slack = 0;  // What is left on those cells, in average cells.
    int room_lost = 0;
  };

  Cells(const Proposal& proposal, Need need);

  // Reads the nodes again, from a later proposal. No hop may be outstanding.
  void refresh(const Proposal& proposal, std::span<const NodeId> nodes);
  // A workload that has yet to arrive. Nothing if it has too many parts or classes.
  std::optional<std::size_t> add_wanted(const Workload& workload);

  [[nodiscard]] const std::vector<NodeId>& nodes() const { return open_; }
  [[nodiscard]] const Fleet& fleet() const { return start_.fleet(); }
  [[nodiscard]] const Kind& kind(std::size_t id) const { return kinds_[id]; }
  const Item& operator[](ItemId item) const { return items_[item]; }
  // The largest first, with those of one kind and cell together.
  const std::vector<ItemId>& items_on(NodeId node);
  [[nodiscard]] std::int64_t count_on(NodeId node) const { return nodes_[node].count; }
  [[nodiscard]] bool is_touched(NodeId node) const { return nodes_[node].touches > 0; }
  // A hash of the hops that have touched it.
  [[nodiscard]] std::uint64_t state_of(NodeId node) const { return nodes_[node].state; }
  // These two are in average cells.
  [[nodiscard]] float free_on(NodeId node) const { return free_[node]; }
  [[nodiscard]] float used_on(NodeId node) const { return nodes_[node].capacity - free_[node]; }

  bool allows(std::size_t kind, NodeId node);
  void bar(std::size_t kind, NodeId node);
  // The cells that lose least room for `spared` and then are tightest, leaving out its room.
  std::optional<Fit> fit(std::size_t kind, NodeId node, std::optional<std::size_t> spared);
  // How many of that kind the node's cells could take, whatever the rules.
  [[nodiscard]] int room(std::size_t kind, NodeId node) const;
  // With `sign` 1 its cells get its room back for a moment, and with -1 they lose it again.
  void lend(ItemId item, int sign);

  void move(ItemId item, NodeId to, const Spots& spots);
  [[nodiscard]] std::span<const Hop> hops() const { return hops_; }
  void undo_to(std::size_t hops);
  // Makes the hop in the proposal, on the same cells.
  bool replay(Proposal& proposal, const Hop& hop, const Motive& motive) const;

 private:
  struct NodeCells {
    std::vector<Sizes> free;
    std::vector<Cow<Provider>> providers;
    float capacity = 0;
    std::int64_t count = 0;
    int touches = 0;
    std::uint64_t state = 0;
    std::optional<std::vector<ItemId>> items;
  };

  void read_node(NodeId id);
  ItemId add_item(const Cow<Consumer>& consumer, NodeId node);
  [[nodiscard]] std::size_t place_of(const Symbol& resource) const;
  [[nodiscard]] float size_of(const Sizes& sizes) const;
  [[nodiscard]] bool holds_its_group(std::size_t kind, NodeId node);
  void insert(ItemId item);
  void count_free(NodeId node);
  void relocate(ItemId item, NodeId to, const Spots& spots, int touches);

  Proposal start_;
  Chain node_rules_;
  Need need_;
  std::vector<Symbol> classes_;
  std::array<float, kMostClasses> weights_{};
  std::vector<NodeId> open_;
  std::vector<NodeCells> nodes_;  // By NodeId.
  std::vector<float> free_;
  std::deque<Kind> kinds_;
  std::map<std::pair<std::vector<Sizes>, std::uint32_t>, std::vector<std::size_t>> kinds_by_shape_;
  std::deque<Item> items_;
  std::vector<Hop> hops_;
};

}  // namespace berth
