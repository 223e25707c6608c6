// What no plan may take from a workload or from the fleet, on seeded fleets with CPU generations, NUMA cells, shared
// pools, devices and groups.
#include <random>

#include "service/capacity/failover_report.h"
#include "tests/service/plans.h"

namespace berth {
namespace {

const Symbol kVgpu{"VGPU"};
constexpr int kMixedHosts = 9;

class MixedFleet {
 public:
  explicit MixedFleet(unsigned seed) : random_(seed) {
    add_matrix(fleet, {.classes = {"0", "1"}, .slowdown = {{1.06F, 1}, {1.01F, 1.04F}}});
    for (const std::string pool : {"pool0", "pool1"})
      add_provider({.name = pool,
                    .vcpus = 0,
                    .memory_mb = 0,
                    .traits = {"MISC_SHARES_VIA_AGGREGATE"},
                    .inventories = {{kDiskGb, 9000}}},
                   pool);
    for (int host = 0; host < kMixedHosts; ++host) add_host(host);
    for (int vm = 0, count = 8 + below(26); vm < count; ++vm) add_vm(vm);
  }

  Fleet fleet;

 private:
  int below(int end) { return static_cast<int>(random_() % end); }

  void add_provider(const TestNode& spec, const std::string& aggregate = "") {
    Provider provider = test_provider(spec);
    if (!aggregate.empty()) provider.aggregates = {test_uuid("with " + aggregate)};
    fleet.apply(PutProvider{Cow(std::move(provider))});
  }

  void add_host(int host) {
    const std::vector<std::string> features{"HW_CPU_X86_AVX", "HW_CPU_X86_AVX2", "HW_CPU_X86_AVX512F"};
    const bool has_cells = below(3) != 0;
    TestNode root{.name = std::to_string(host),
                  .vcpus = has_cells ? 0 : 16,
                  .memory_mb = has_cells ? 0 : 32'768,
                  .traits = {features.begin(), features.begin() + 1 + below(3)},
                  .labels = {{"rack", std::to_string(host % 3)}}};
    if (below(4) != 0) root.inventories.push_back({kDiskGb, 400});
    if (below(4) == 0) root.inventories.push_back({kVgpu, 2});
    add_provider(root, fmt::format("pool{}", below(2)));
    for (int cell = 0; has_cells && cell < 2; ++cell)
      add_provider({.name = fmt::format("{}/{}", host, cell), .vcpus = 8, .memory_mb = 16'384, .parent = root.name});
  }

  void add_vm(int number) {
    const Node& node = *fleet.find_node(std::to_string(below(kMixedHosts)));
    Consumer vm{.uuid = test_uuid(fmt::format("v{}", number)),
                .name = fmt::format("v{}", number),
                .workload_class = Symbol(std::to_string(number % 2))};
    std::vector<Uuid> cells{node.providers[node.providers.size() == 1 ? 0 : 1 + below(2)]->uuid};
    if (node.providers.size() > 1 && below(3) == 0) cells = {node.providers[1]->uuid, node.providers[2]->uuid};
    const std::int64_t vcpus = 1 + below(3);
    const std::int64_t memory_mb = std::int64_t{1024} * (1 + below(6));
    for (const Uuid& cell : cells)
      vm.allocations.insert(vm.allocations.end(), {{cell, kVcpu, vcpus}, {cell, kMemoryMb, memory_mb}});
    const char* pool = node.root().aggregates[0] == test_uuid("with pool0") ? "pool0" : "pool1";
    if (below(2) == 0) vm.allocations.push_back({below(2) == 0 ? test_uuid(pool) : node.root().uuid, kDiskGb, 20});
    if (node.root().inventory(kVgpu) != nullptr && below(3) == 0)
      vm.allocations.push_back({node.root().uuid, kVgpu, 1});
    Constraints rules{.stopped = below(12) == 0};
    if (below(4) == 0) rules.group = Group{fmt::format("apart{}", below(2))};
    vm.set_constraints(rules);
    const auto fits = [&](const Allocation& each) {
      const Inventory* inventory = fleet.provider(each.provider)->inventory(each.resource);
      return inventory != nullptr && inventory->fits(each.amount);
    };
    if (std::ranges::all_of(vm.allocations, fits)) fleet.apply(PutConsumer{Cow(std::move(vm))});
  }

  std::mt19937 random_;
};

struct Outcome {
  Fleet before;
  Fleet after;  // With the plan's moves made by their `allocations` alone, and its spare nodes closed.
  PlanRequest request;
  Plan plan;
};

Outcome outcome_for(unsigned seed) {
  Outcome outcome{.before = MixedFleet(seed).fleet, .request = quick_plan_request()};
  outcome.request.goal = std::array{"slowdown", "balance", "consolidate", "repair", ""}.at(seed % 5);
  outcome.request.max_slowdown = 1.5;
  if (seed % 3 == 0) outcome.request.survive = Symbol("rack");
  if (outcome.request.goal.empty() || seed % 7 == 0) outcome.request.drain = {"0"};
  outcome.plan = make_plan(outcome.before, chain_of_pairs(), outcome.request);
  outcome.after = outcome.before;
  for (const PlannedMove& move : outcome.plan.moves) {
    if (move.allocations.empty()) put_on_node(outcome.after, move.name, move.to);
    edit_workload(outcome.after, move.name, [&](Consumer& consumer) {
      if (!move.allocations.empty()) consumer.allocations.clear();
      for (const auto& [provider, amounts] : move.allocations) {
        for (const auto& [resource, amount] : amounts)
          consumer.allocations.push_back({test_uuid(provider), resource, amount});
      }
    });
  }
  close_nodes(outcome.after, outcome.plan.switch_off);
  close_nodes(outcome.after, outcome.plan.drained);
  return outcome;
}

void for_each_outcome(const std::function<void(const Outcome&)>& check) {
  static std::vector<Outcome> outcomes;
  for (unsigned seed = 0; seed < 200; ++seed) {
    if (seed == outcomes.size()) outcomes.push_back(outcome_for(seed));
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, moves_in(outcomes[seed].plan)));
    check(outcomes[seed]);
  }
}

void for_each_move(
    const std::function<void(const Outcome&, const PlannedMove&, const Consumer&, const Consumer&)>& check) {
  for_each_outcome([&](const Outcome& outcome) {
    for (const PlannedMove& move : outcome.plan.moves) {
      SCOPED_TRACE(move.name);
      check(outcome, move, *outcome.before.consumer(move.workload), *outcome.after.consumer(move.workload));
    }
  });
}

// The vCPUs and memory on each provider that has either.
std::multiset<std::pair<std::int64_t, std::int64_t>> cells_of(const Consumer& consumer) {
  std::map<Uuid, std::pair<std::int64_t, std::int64_t>> by_provider;
  for (const auto& [provider, resource, amount] : consumer.allocations) {
    if (resource == kVcpu) by_provider[provider].first += amount;
    if (resource == kMemoryMb) by_provider[provider].second += amount;
  }
  std::multiset<std::pair<std::int64_t, std::int64_t>> cells;
  for (const auto& [provider, held] : by_provider) cells.insert(held);
  return cells;
}

// Empty for a local disk, or none.
std::string pool_of(const Fleet& fleet, const Consumer& consumer) {
  for (const Allocation& held : consumer.allocations) {
    if (const std::string& name = fleet.provider(held.provider)->name; name.starts_with("pool")) return name;
  }
  return "";
}

TEST(NoPlan, LacksWorkOnTheseFleets) {
  std::map<std::string, int> counts;
  for_each_move([&](const Outcome& outcome, const PlannedMove& move, const Consumer& was, const Consumer&) {
    ++counts[move.why];
    counts["on two cells"] += cells_of(was).size() > 1 ? 1 : 0;
    counts["on a pool"] += pool_of(outcome.before, was).empty() ? 0 : 1;
    counts["with a device"] += was.workload().amount(kVgpu) > 0 ? 1 : 0;
  });
  for_each_outcome([&](const Outcome& outcome) {
    counts["held back"] += outcome.plan.reason.find("room for a failure") != std::string::npos ? 1 : 0;
    counts["overriding"] += outcome.plan.uncovered.empty() ? 0 : 1;
  });
  for (const char* what :
       {"slowdown", "balance", "consolidate", "rule", "drain", "on two cells", "on a pool", "held back", "overriding"})
    EXPECT_GE(counts[what], 15) << what;
  EXPECT_GE(counts["with a device"], 3);
}

TEST(NoPlan, TakesACpuFeatureFromARunningWorkload) {
  for_each_move([](const Outcome& outcome, const PlannedMove& move, const Consumer& was, const Consumer&) {
    const auto features = [&](const std::string& node) { return outcome.before.find_node(node)->root().traits.size(); };
    EXPECT_TRUE(was.constraints().stopped || features(move.to) >= features(move.from));
  });
}

TEST(NoPlan, ChangesAWorkloadsStorageOrShape) {
  for_each_move([](const Outcome& outcome, const PlannedMove& move, const Consumer& was, const Consumer& is) {
    EXPECT_EQ(cells_of(is), cells_of(was));
    EXPECT_TRUE(is.workload().resources == was.workload().resources);
    const std::string pool = pool_of(outcome.before, was);
    EXPECT_EQ(pool_of(outcome.after, is), pool);
    const Node& target = *outcome.after.find_node(move.to);
    EXPECT_TRUE(pool.empty() || target.root().aggregates[0] == test_uuid("with " + pool));
    for (const Allocation& held : is.allocations) {
      EXPECT_TRUE(target.provider(held.provider) != nullptr || held.provider == test_uuid(pool));
      EXPECT_GE(outcome.after.provider(held.provider)->inventory(held.resource)->free(), 0);
    }
  });
}

TEST(NoPlan, PutsAWorkloadBesideItsGroupOrMovesAStoppedOneForItsGoal) {
  for_each_move([](const Outcome& outcome, const PlannedMove& move, const Consumer& was, const Consumer&) {
    if (const auto& group = was.constraints().group) {
      EXPECT_EQ(*outcome.after.group_counts(group->name)->by_node.find(outcome.after.find_node(move.to)->id), 1);
    }
    EXPECT_FALSE(was.constraints().stopped && move.why == outcome.request.goal);
    EXPECT_TRUE(move.reason.ends_with('.')) << move.reason;
  });
}

// Each of a node's two devices is taken to need half of its CPUs and memory.
TEST(NoPlan, StrandsDevicesForItsGoal) {
  const auto usable = [](const Fleet& fleet) {
    double sum = 0;
    fleet.for_each_node([&](const Node& node) {
      const auto free_share = [&](const Symbol& resource) {
        const ResourceColumns& columns = fleet.page_of(node.id).resource(resource);
        return 1 - (columns.used[node.id] / columns.capacity[node.id]);
      };
      if (node.root().inventory(kVgpu) != nullptr)
        sum += std::min({free_share(kVgpu), free_share(kVcpu), free_share(kMemoryMb)});
    });
    return sum;
  };
  for_each_outcome([&](const Outcome& outcome) {
    const auto is_plain_and_optional = [&](const PlannedMove& move) {
      return move.why == outcome.request.goal && outcome.before.consumer(move.workload)->workload().amount(kVgpu) == 0;
    };
    if (std::ranges::all_of(outcome.plan.moves, is_plain_and_optional)) {
      EXPECT_GE(usable(outcome.after), usable(outcome.before) - 1e-3);
    }
  });
}

TEST(NoPlan, UncoversADomainButForADrainOrARuleThatItNames) {
  for_each_outcome([](const Outcome& outcome) {
    const auto uncovered = [&](const Fleet& fleet) {
      return report_failover(fleet, chain_of_pairs(), *outcome.request.survive, 1e6).uncovered_names();
    };
    std::vector<std::string> lost;
    std::ranges::set_difference(uncovered(outcome.after), uncovered(outcome.before), std::back_inserter(lost));
    EXPECT_EQ(lost, outcome.plan.uncovered);
    const auto is_forced = [&](const PlannedMove& move) { return move.why != outcome.request.goal; };
    EXPECT_TRUE(lost.empty() || outcome.plan.drains || std::ranges::any_of(outcome.plan.moves, is_forced));

    // Whatever is lost, the moves that it had to make lose by themselves.
    PlanRequest forced_alone = outcome.request;
    if (!forced_alone.goal.empty()) forced_alone.goal = "repair";
    EXPECT_THAT(lost, testing::IsSubsetOf(make_plan(outcome.before, chain_of_pairs(), forced_alone).uncovered));
  });
}

TEST(NoPlan, SwitchesOffANodeThatHoldsAnything) {
  for_each_outcome([](const Outcome& outcome) {
    for (const std::string& node : outcome.plan.switch_off)
      EXPECT_TRUE(outcome.after.find_node(node)->consumers.empty()) << node;
  });
}

TEST(NoPlan, IsAppliedOtherwiseThanItSays) {
  for_each_outcome([](const Outcome& outcome) {
    Fleet fleet = outcome.before;
    close_nodes(fleet, outcome.plan.drained);
    std::vector<Change> changes;
    Transaction transaction(fleet, changes, kPlanTime);
    ASSERT_EQ(review_plan(fleet, chain_of_pairs(), outcome.plan).objection(outcome.plan), "") << outcome.plan.reason;
    apply_plan(transaction, chain_of_pairs(), outcome.plan);
    for (const PlannedMove& move : outcome.plan.moves) {
      EXPECT_TRUE(std::ranges::is_permutation(fleet.consumer(move.workload)->allocations,
                                              outcome.after.consumer(move.workload)->allocations))
          << move.name;
    }
  });
}

}  // namespace
}  // namespace berth
