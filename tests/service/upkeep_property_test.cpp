// Making room, emptying nodes and rolling maintenance, on seeded fleets that are nearly full.
#include <random>

#include "service/planner/rounds.h"
#include "tests/service/plans.h"

namespace berth {
namespace {

// Nodes of eight vCPUs, in plain numbers.
struct TightFleet {
  static constexpr int kVcpus = 8;

  TightFleet(std::uint64_t seed, int node_count, int attempts) : nodes(node_count) {
    std::mt19937_64 random(seed);
    for (int attempt = 0; attempt < attempts; ++attempt) {
      const int size = 1 + static_cast<int>(random() % 5);
      const int node = static_cast<int>(random() % nodes);
      if (free_on(node) < size) continue;
      sizes.push_back(size);
      homes.push_back(node);
    }
  }

  [[nodiscard]] int free_on(int node) const {
    int free = kVcpus;
    for (std::size_t at = 0; at < sizes.size(); ++at) free -= homes[at] == node ? sizes[at] : 0;
    return free;
  }
  [[nodiscard]] int room_for(int size) const {
    int room = 0;
    for (int node = 0; node < nodes; ++node) room += free_on(node) / size;
    return room;
  }
  void move(const std::string& name, const std::string& to) {
    const std::size_t at = std::stoul(name.substr(1));
    ASSERT_GE(free_on(std::stoi(to)), sizes[at]) << name;
    homes[at] = std::stoi(to);
  }

  // The most room that any so many moves make, each of another workload.
  int most_room(int size, int moves, unsigned moved = 0) {
    int most = room_for(size);
    for (std::size_t at = 0; at < sizes.size() && moves > 0; ++at) {
      for (int node = 0; node < nodes && (moved >> at & 1U) == 0; ++node) {
        if (node == homes[at] || free_on(node) < sizes[at]) continue;
        const int home = std::exchange(homes[at], node);
        most = std::max(most, most_room(size, moves - 1, moved | (1U << at)));
        homes[at] = home;
      }
    }
    return most;
  }

  // With `apart`, every third workload is in one anti-affinity group, unless its node has a member already.
  Fleet fleet(bool apart = false) {
    Fleet made;
    for (int node = 0; node < nodes; ++node)
      add_node(made, {.name = std::to_string(node), .vcpus = kVcpus, .memory_mb = 0});
    std::set<int> taken;
    for (std::size_t at = 0; at < sizes.size(); ++at) {
      TestWorkload workload{fmt::format("v{}", at), "", sizes[at], 0};
      if (apart && at % 3 == 0 && taken.insert(homes[at]).second) {
        workload.constraints.group = Group{"apart"};
        members.push_back(at);
      }
      add_resident(made, std::to_string(homes[at]), workload);
    }
    return made;
  }

  int nodes;
  std::vector<int> sizes;
  std::vector<int> homes;
  std::vector<std::size_t> members;
};

// Room for a whole node's worth is an empty node.
TEST(FullFleets, DefragmentAndConsolidateEqualBruteForce) {
  constexpr int kMoves = 3;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    for (const int size : {5, 6, TightFleet::kVcpus}) {
      TightFleet tight(seed, 4, 9);
      PlanRequest request = quick_plan_request();
      std::tie(request.max_moves, request.survive) = std::pair(kMoves, std::nullopt);
      request.goal = size == TightFleet::kVcpus ? "consolidate" : "defragment";
      request.wanted = test_workload({.vcpus = size, .memory_mb = 0});
      const int most = tight.most_room(size, kMoves);
      for (const PlannedMove& move : make_plan(tight.fleet(), chain_of_pairs(), request).moves)
        tight.move(move.name, move.to);
      EXPECT_EQ(tight.room_for(size), most) << request.goal << " for " << size << ", seed " << seed;
    }
  }
}

TEST(FullFleets, EveryRoundIsPossibleInOrderAndLeavesItsNodesEmpty) {
  std::size_t emptied = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    TightFleet tight(seed, 8, 20);
    const std::vector<NodeId> all{0, 1, 2, 3, 4, 5, 6, 7};
    PlanRequest request = quick_plan_request();
    if (seed % 2 == 0) request.survive.reset();
    Rounds rounds(tight.fleet(true), chain_of_pairs(), request, all, 1 + (seed % 3));
    std::set<NodeId> done;
    while (const auto round = rounds.next()) {
      round->moves->steps().for_each([&](std::size_t /*index*/, const Proposal::Step& step) {
        tight.move(step.moves[0].before->name, std::to_string(step.moves[0].to.value()));
        std::set<int> apart;
        for (const std::size_t member : tight.members) EXPECT_TRUE(apart.insert(tight.homes[member]).second);
      });
      EXPECT_LE(round->nodes.size(), 1 + (seed % 3));
      for (const NodeId node : round->nodes) {
        EXPECT_EQ(tight.free_on(static_cast<int>(node)), TightFleet::kVcpus);
        EXPECT_TRUE(done.insert(node).second);
      }
    }
    EXPECT_EQ(done.size() + rounds.left().size(), all.size());
    emptied += done.size();
  }
  EXPECT_GT(emptied, 400U);
}

}  // namespace
}  // namespace berth
