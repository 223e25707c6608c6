#include "tests/plugins/trial.h"

namespace berth {
namespace {

TEST(ResourceFit, HonoursReservesRatiosAndUnits) {
  const struct {
    const char* name;
    Inventory inventory;
    std::int64_t used;
    std::int64_t wanted;
    const char* reason;
  } cases[] = {
      {"filled exactly", {.total = 8}, 5, 3, ""},
      {"one short", {.total = 8}, 5, 4, "lacks 1 VCPU (4 wanted, 3 free)"},
      {"reserved", {.total = 8, .reserved = 2}, 0, 7, "lacks 1 VCPU (7 wanted, 6 free)"},
      {"ratio after the reserve", {.total = 8, .reserved = 2, .allocation_ratio = 4}, 20, 4, ""},
      {"past the ratio", {.total = 8, .reserved = 2, .allocation_ratio = 4}, 20, 5, "lacks 1 VCPU (5 wanted, 4 free)"},
      {"ratio rounds down", {.total = 3, .allocation_ratio = 0.5}, 0, 2, "lacks 1 VCPU (2 wanted, 1 free)"},
      {"overbooked", {.total = 4}, 6, 1, "lacks 1 VCPU (1 wanted, 0 free)"},
      {"below min_unit", {kVcpu, 8, 0, 2, 6}, 0, 1, "gives VCPU only from 2 to 6 in steps of 1, not 1"},
      {"above max_unit", {kVcpu, 8, 0, 1, 6}, 0, 7, "gives VCPU only from 1 to 6 in steps of 1, not 7"},
      {"off the step", {kVcpu, 8, 0, 1, 6, 2}, 0, 3, "gives VCPU only from 1 to 6 in steps of 2, not 3"},
      {"on the step", {kVcpu, 8, 0, 2, 6, 2}, 0, 6, ""},
      {"finer than a float", {.total = 100'000'000}, 0, 100'000'001, "lacks 1 VCPU (100000001 wanted, 100000000 free)"},
      {"a sum past 32 bits",
       {.total = 8},
       0,
       4'294'967'298,
       "gives VCPU only from 1 to 2147483647 in steps of 1, not 4294967298"},
  };
  for (auto c : cases) {
    Fleet fleet;
    c.inventory.resource = kVcpu;
    add_node(fleet, {.name = "n", .inventories = {c.inventory}});
    if (c.used > 0) add_resident(fleet, "n", {.vcpus = c.used});
    expect_verdicts("resource_fit", fleet, {{c.name, {{.vcpus = c.wanted}}, *c.reason == 0 ? "+" : "-", c.reason}});
  }
}

TEST(ResourceFit, RefusesDisabledNodesAndAbsentClassesAndSumsTrees) {
  Fleet fleet;
  add_node(fleet, {.name = "disabled", .traits = {"COMPUTE_STATUS_DISABLED"}});
  add_node(fleet, {.name = "no memory", .memory_mb = 0});
  add_node(fleet, {.name = "nearly", .vcpus = 3});
  add_node(fleet, {.name = "tree", .vcpus = 0});
  add_node(fleet, {.name = "numa", .parent = "tree"});
  const Verdicts verdicts = run_filter("resource_fit", fleet, {{.vcpus = 4}});
  EXPECT_THAT(verdicts.misses, near_each({1, 1, 0.25F, 0}));
  EXPECT_EQ(verdicts.reasons[0], "is disabled");
  EXPECT_EQ(verdicts.reasons[1], "lacks 1024 MEMORY_MB (1024 wanted, 0 free)");
}

TEST(ResourceFit, WeighsTheFullestResourceAskedFor) {
  Fleet fleet;
  add_node(fleet, {.name = "small", .vcpus = 4, .memory_mb = 8192});
  add_node(fleet, {.name = "busy", .vcpus = 16, .memory_mb = 8192});
  add_node(fleet,
           {.name = "ratio", .inventories = {{.resource = kVcpu, .total = 6, .reserved = 2, .allocation_ratio = 4}}});
  add_resident(fleet, "busy", {.memory_mb = 5120});
  expect_costs("resource_fit", fleet,
               {{"spread", {}, {0.25F, 0.75F, 0.0625F}},
                {"pack", {{}, {{"strategy", "pack"}}}, {0.75F, 0.25F, 0.9375F}},
                {"no memory asked for", {{.memory_mb = 0}}, {0.25F, 0.125F, 0.0625F}}});
}

TEST(ResourceFit, LoadsNodesInProportionToTheirSize) {
  Fleet fleet;
  add_node(fleet, {.name = "small", .vcpus = 128, .memory_mb = 512 * 1024L});
  add_node(fleet, {.name = "large", .vcpus = 128, .memory_mb = 2048 * 1024L});
  const TestWorkload vm{.memory_mb = 32 * 1024L};
  for (int count = 0; count < 40; ++count) {
    const auto costs = run_weigher("resource_fit", fleet, {vm});
    add_resident(fleet, costs[0] <= costs[1] ? "small" : "large", vm);
  }
  EXPECT_EQ(fleet.node(0).resident_count(), 8);
}

}  // namespace
}  // namespace berth
