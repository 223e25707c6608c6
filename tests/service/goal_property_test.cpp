// What every goal and every drain promises, on seeded fleets with two resources, racks, groups and broken rules.
#include <random>
#include <set>

#include "tests/service/plans.h"

namespace berth {
namespace {

// The fleet again, in plain numbers, so that the judge shares no code with the planner.
struct SmallFleet {
  struct Host {
    std::int64_t vcpus = 0;
    std::int64_t gb = 0;
    int rack = 0;
    bool is_fast = false;
  };
  struct Vm {
    std::int64_t vcpus = 0;
    std::int64_t gb = 0;
    std::optional<Group> group;
    bool needs_fast = false;
    bool is_pinned = false;
  };
  using Homes = std::vector<int>;

  std::vector<Host> hosts;
  std::vector<Vm> vms;
  Homes homes;

  [[nodiscard]] Fleet fleet() const {
    Fleet made;
    add_matrix(made, {.classes = {"0", "1"}, .slowdown = {{1.04F, 1}, {1.01F, 1.03F}}});
    for (const Host& host : hosts) {
      add_node(made, {.name = std::to_string(made.node_count()),
                      .vcpus = host.vcpus,
                      .memory_mb = host.gb * 1024,
                      .traits = std::vector<std::string>(host.is_fast ? 1 : 0, "CUSTOM_FAST"),
                      .labels = {{"rack", std::to_string(host.rack)}}});
    }
    for (std::size_t at = 0; at < vms.size(); ++at) {
      const Vm& vm = vms[at];
      add_resident(made, std::to_string(homes[at]),
                   {fmt::format("v{}", at),
                    std::to_string(at % 2),
                    vm.vcpus,
                    vm.gb * 1024,
                    {.required = std::vector(vm.needs_fast ? 1 : 0, Symbol("CUSTOM_FAST")),
                     .group = vm.group,
                     .pinned = vm.is_pinned}});
    }
    return made;
  }

  // With each workload counted on its host in both layouts.
  [[nodiscard]] bool has_room(int host, const Homes& a, const Homes& b) const {
    Host left = hosts[host];
    for (std::size_t at = 0; at < vms.size(); ++at) {
      if (a[at] != host && b[at] != host) continue;
      left.vcpus -= vms[at].vcpus;
      left.gb -= vms[at].gb;
    }
    return left.vcpus >= 0 && left.gb >= 0;
  }

  [[nodiscard]] std::set<std::string> breaches(const Homes& layout) const {
    std::set<std::string> found;
    for (const auto& [breach, parties] : parties_to_breaches(layout)) found.insert(breach);
    return found;
  }

  [[nodiscard]] std::map<std::string, std::set<std::size_t>> parties_to_breaches(const Homes& layout) const {
    std::map<std::string, std::set<std::size_t>> found;
    for (std::size_t at = 0; at < vms.size(); ++at) {
      if (!has_room(layout[at], layout, layout)) found[fmt::format("host {} is overfull", layout[at])].insert(at);
      if (vms[at].needs_fast && !hosts[layout[at]].is_fast) found[fmt::format("v{} lacks its trait", at)].insert(at);
      const auto& group = vms[at].group;
      if (!group) continue;
      const auto domain = [&](std::size_t vm) { return group->scope.empty() ? layout[vm] : hosts[layout[vm]].rack; };
      std::int64_t members = 0;
      std::int64_t beside = 0;
      for (std::size_t other = 0; other < vms.size(); ++other) {
        members += vms[other].group == group ? 1 : 0;
        beside += vms[other].group == group && domain(other) == domain(at) ? 1 : 0;
      }
      if (group->attracts() ? beside < members : beside > group->max_per_domain)
        found[group->attracts() ? group->name : fmt::format("{} in {}", group->name, domain(at))].insert(at);
    }
    return found;
  }

  // The layout before the first wave, and after each.
  [[nodiscard]] std::vector<Homes> waves_of(const Plan& plan) const {
    std::vector<Homes> layouts{homes};
    for (const PlannedMove& move : plan.moves) {
      if (move.wave == std::ssize(layouts)) layouts.push_back(Homes(layouts.back()));
      EXPECT_EQ(move.wave + 1, std::ssize(layouts));
      layouts.back()[std::stoi(move.name.substr(1))] = std::stoi(move.to);
    }
    return layouts;
  }
};

struct Shape {
  int hosts = 0;
  int vms = 0;
  bool breaks_rules = false;
};

SmallFleet small_fleet(unsigned seed, Shape shape) {
  std::mt19937 random(seed);
  const auto below = [&](int end) { return static_cast<int>(random() % end); };
  const std::array groups{Group{"apart"}, Group{"racks", Policy::kAntiAffinity, Symbol("rack"), 2},
                          Group{"together", Policy::kAffinity}};
  SmallFleet small;
  for (int at = 0; at < shape.hosts; ++at) small.hosts.push_back({6 + below(6), 8 + below(8), at % 3, below(2) == 0});
  for (int tries = 0; tries < 200 && std::ssize(small.vms) < shape.vms; ++tries) {
    SmallFleet next = small;
    next.vms.push_back({1 + below(5), 1 + below(7), {}, below(8) == 0, below(12) == 0});
    if (below(3) == 0) next.vms.back().group = groups.at(below(3));
    next.homes.push_back(below(shape.hosts));
    const bool may_break = shape.breaks_rules && below(5) == 0;
    if (may_break || next.breaches(next.homes).size() == small.breaches(small.homes).size()) small = next;
  }
  return small;
}

PlanRequest request_for(const std::string& goal, std::size_t budget) {
  PlanRequest request = quick_plan_request();
  request.goal = goal;
  request.max_moves = budget;
  request.max_slowdown = 1.2;
  if (goal.empty()) request.drain = {"0"};
  return request;
}

void for_each_goal_plan(const std::function<void(const SmallFleet&, const Plan&)>& check) {
  static std::vector<std::pair<SmallFleet, Plan>> plans;
  const std::array goals{"slowdown", "balance", "consolidate", "repair", ""};
  for (unsigned seed = 0; seed < 200; ++seed) {
    if (seed == plans.size()) {
      const SmallFleet small = small_fleet(seed, {7, 10 + static_cast<int>(seed % 7), seed % 2 == 0});
      PlanRequest request = request_for(goals.at(seed % 5), 20);
      if (seed % 3 != 0) request.survive.reset();  // These fleets are so full that it leaves little to consolidate.
      if (seed >= 150) request.drain = {"0"};
      plans.emplace_back(small, make_plan(small.fleet(), chain_of_pairs(), request));
    }
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, moves_in(plans[seed].second)));
    check(plans[seed].first, plans[seed].second);
  }
}

TEST(EveryGoal, HasWorkOnTheseFleets) {
  std::map<std::string, int> moves;
  int shared_waves = 0;
  for_each_goal_plan([&](const SmallFleet&, const Plan& plan) {
    for (const PlannedMove& move : plan.moves) ++moves[move.why];
    shared_waves += !plan.moves.empty() && plan.moves.back().wave < std::ssize(plan.moves) ? 1 : 0;
  });
  for (const char* why : {"slowdown", "balance", "consolidate", "rule", "drain"}) EXPECT_GE(moves[why], 20) << why;
  EXPECT_GE(moves["room"], 3);
  EXPECT_GE(shared_waves, 50);
}

TEST(EveryGoal, FitsEachWaveWithAllItsEndsHeld) {
  for_each_goal_plan([](const SmallFleet& small, const Plan& plan) {
    const auto layouts = small.waves_of(plan);
    for (const PlannedMove& move : plan.moves)
      EXPECT_TRUE(small.has_room(std::stoi(move.to), layouts[move.wave - 1], layouts[move.wave])) << move.name;
  });
}

TEST(EveryGoal, KeepsToTheLimitsOfAWave) {
  for_each_goal_plan([](const SmallFleet& small, const Plan& plan) {
    std::map<std::string, int> counts;
    for (const PlannedMove& move : plan.moves) {
      const auto& group = small.vms[std::stoi(move.name.substr(1))].group;
      if (group && group->attracts()) continue;
      EXPECT_LE(++counts[fmt::format("{} from {}", move.wave, move.from)], 2);
      EXPECT_LE(++counts[fmt::format("{} to {}", move.wave, move.to)], 2);
    }
  });
}

TEST(EveryGoal, BreaksNoRuleThatHeld) {
  for_each_goal_plan([](const SmallFleet& small, const Plan& plan) {
    const auto layouts = small.waves_of(plan);
    for (std::size_t wave = 1; wave < layouts.size(); ++wave)
      EXPECT_THAT(small.breaches(layouts[wave]), testing::IsSubsetOf(small.breaches(small.homes))) << wave;
  });
}

// A drain alone answers for the drained host, and a goal for the whole fleet.
TEST(EveryGoal, MendsEachRuleOrSaysWhyNot) {
  int explained = 0;
  for_each_goal_plan([&](const SmallFleet& small, const Plan& plan) {
    const SmallFleet::Homes end = small.waves_of(plan).back();
    const auto is_named = [&](std::size_t vm) {
      return std::ranges::any_of(plan.stranded,
                                 [vm](const auto& entry) { return entry.first == fmt::format("v{}", vm); });
    };
    for (std::size_t vm = 0; vm < end.size(); ++vm) EXPECT_TRUE(!plan.drains || end[vm] != 0 || is_named(vm)) << vm;
    for (const auto& [breach, parties] : small.parties_to_breaches(end)) {
      if (plan.goal == "drain" &&
          std::ranges::none_of(parties, [&](std::size_t vm) { return small.homes[vm] == 0 && end[vm] == 0; }))
        continue;
      EXPECT_TRUE(std::ranges::any_of(parties, is_named)) << breach << "; stranded: " << stranded_in(plan);
      ++explained;
    }
  });
  EXPECT_GE(explained, 10);
}

TEST(EveryGoal, HoldsInTheFleetThatItWasMadeFor) {
  for_each_goal_plan([](const SmallFleet& small, const Plan& plan) {
    Fleet fleet = small.fleet();
    if (plan.goal == "drain") close_nodes(fleet, plan.drained);
    EXPECT_EQ(review_plan(fleet, chain_of_pairs(), plan).objection(plan), "");
  });
}

TEST(EveryGoal, DoesNoWorseWithALargerBudget) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    const std::string goal = std::array{"slowdown", "balance", "consolidate"}.at(seed % 3);
    const Fleet fleet = small_fleet(seed, {7, 13}).fleet();
    double best = INFINITY;
    for (const std::size_t budget : {0, 1, 2, 3, 5, 8, 13}) {
      const PlanRequest request = request_for(goal, budget);
      const Plan plan = make_plan(fleet, chain_of_pairs(), request);
      double net_cost = -plan.gain;
      for (const PlannedMove& move : plan.moves) net_cost += request.price_of(fleet, *fleet.consumer(move.workload));
      const double score = goal == "slowdown" ? net_cost : plan.score_after;
      EXPECT_LE(score, best + 1e-4) << goal << ", seed " << seed << ", budget " << budget;
      best = score;
    }
  }
}

// Tries every order of moves in which no workload moves twice, and an affinity group moves as one.
bool can_be_drained(const SmallFleet& small, const SmallFleet::Homes& layout, std::set<SmallFleet::Homes>& seen) {
  if (std::ranges::count(layout, 0) == 0) return true;
  if (!seen.insert(layout).second) return false;
  for (std::size_t vm = 0; vm < layout.size(); ++vm) {
    for (int host = 1; host < std::ssize(small.hosts) && layout[vm] == small.homes[vm]; ++host) {
      SmallFleet::Homes next = layout;
      bool is_pinned = false;
      const auto& group = small.vms[vm].group;
      for (std::size_t other = 0; other < layout.size(); ++other) {
        if (other != vm && !(group && group->attracts() && small.vms[other].group == group)) continue;
        next[other] = host;
        is_pinned = is_pinned || small.vms[other].is_pinned;
      }
      if (!is_pinned && small.breaches(next).empty() && can_be_drained(small, next, seen)) return true;
    }
  }
  return false;
}

TEST(EveryDrain, SucceedsWheneverBruteForceFindsAWay) {
  std::array<int, 2> counts{};
  for (unsigned seed = 0; seed < 300; ++seed) {
    const SmallFleet small = small_fleet(seed, {4, 6 + static_cast<int>(seed % 3)});
    std::set<SmallFleet::Homes> seen;
    const bool has_way = can_be_drained(small, small.homes, seen);
    const Plan plan = make_plan(small.fleet(), chain_of_pairs(), request_for("", kMaxPlanMoves));
    EXPECT_EQ(plan.stranded.empty(), has_way) << "seed " << seed << ": " << stranded_in(plan);
    ++counts.at(has_way ? 1 : 0);
  }
  EXPECT_THAT(counts, testing::Each(testing::Ge(50)));
}

}  // namespace
}  // namespace berth
