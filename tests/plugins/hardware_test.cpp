#include "tests/plugins/trial.h"

namespace berth {
namespace {

TEST(Cores, ChargesWhatAWorkloadLosesOnFewerCoresThanItHas) {
  Fleet fleet;
  for (const std::int64_t cores : {4, 8, 16}) {
    add_node(fleet, {.name = std::to_string(cores),
                     .inventories = {{.resource = kVcpu, .total = cores, .allocation_ratio = 8}}});
  }
  expect_costs("cores", fleet, {{"small", {{.vcpus = 4}}, {0, 0, 0}}, {"wide", {{.vcpus = 12}}, {2, 0.5F, 0}}});
}

TEST(Devices, KeepsPlainWorkloadsFromStrandingFreeOnes) {
  const Symbol gpu("VGPU");
  Fleet fleet;
  add_node(fleet, {.name = "plain"});
  for (const char* name : {"free", "taken"}) add_node(fleet, {.name = name, .inventories = {{gpu, 2}}});
  fleet.apply(PutConsumer{Cow(Consumer{.uuid = {0, 1}, .allocations = {{test_uuid("taken"), gpu, 2}}})});
  expect_costs("devices", fleet, {{"a quarter of the CPUs", {{.vcpus = 4}}, {0, 0.265F, 0}}});
}

TEST(Devices, ACustomClassThatEveryNodeHasIsNotScarce) {
  Fleet fleet;
  for (const char* name : {"a", "b"}) add_node(fleet, {.name = name, .inventories = {{Symbol("CUSTOM_LICENCE"), 2}}});
  expect_costs("devices", fleet, {{"plain", {}, {0, 0}}});
}

}  // namespace
}  // namespace berth
