// The kinds of move that searches over Cells share: one workload to its tightest place, or to a place that others leave
// first, for a third node or for its own.
#pragma once

#include <random>

#include "service/planner/cells.h"

namespace berth {

class Clearing {
 public:
  using Leavers = std::vector<Cells::ItemId>;
  // Workloads whose leaving makes room on their node.
  struct Opening {
    Leavers leavers;
    int gain = 0;
  };
  // What a node costs as a target, in average cells of slack. Infinity bars it.
  using Dislike = std::function<float(NodeId)>;

  // Moves spare the room for that kind where they can.
  Clearing(Cells& cells, Dislike dislike, std::optional<std::size_t> spared = {});

  // Starts from the model as it was read, with so much noise in each choice.
  void restart(std::uint64_t seed, float noise);
  [[nodiscard]] bool may_enter(NodeId node) const { return !std::isinf(dislike_(node)); }
  // A workload then takes the best of so many places, from the last one chosen on, however large the fleet is.
  void limit_places_compared(std::size_t most) { most_compared_ = most; }
  std::mt19937_64& random() { return random_; }

  // Sends them all away, with up to `extra` moves of others. False, with nothing changed, if it finds no way. Unless
  // `may_return`, no other workload goes to their node.
  bool clear(const Leavers& leavers, int extra, bool may_return);
  // The least sets of a node's workloads that make room for more of a kind, the smallest first.
  std::shared_ptr<const std::vector<Opening>> openings(std::size_t kind, NodeId node);
  // For a caller that has kept some moves, or changed what it dislikes.
  void forget_failures() { failed_with_.clear(); }

 private:
  bool send(Cells::ItemId item, int extra);
  bool send_directly(Cells::ItemId item);
  bool send_after_others(Cells::ItemId item, int extra);
  bool send_after(Cells::ItemId item, NodeId node, const Leavers& leavers, int further);
  [[nodiscard]] bool is_barred(NodeId node) const { return std::ranges::count(barred_, node) > 0; }

  Cells* cells_;
  Dislike dislike_;
  std::optional<std::size_t> spared_;
  std::mt19937_64 random_;
  float noise_ = 0;
  std::vector<NodeId> order_;
  std::size_t most_compared_ = SIZE_MAX;
  std::size_t first_compared_ = 0;  // In `order_`.
  std::vector<NodeId> barred_;      // The node being cleared, unless others may go there, and then those that make way.
  int own_barred_ = 0;
  std::size_t first_hop_ = 0;
  std::map<std::size_t, int> failed_with_;  // By kind: the most extra moves with which it has found no way.
  // By kind and node: those of the node as it was read, and as it last was since.
  using Remembered = std::pair<std::uint64_t, std::shared_ptr<const std::vector<Opening>>>;
  std::map<std::size_t, std::vector<std::array<Remembered, 2>>> openings_;
};

}  // namespace berth
