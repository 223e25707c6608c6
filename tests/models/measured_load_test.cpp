#include <gtest/gtest.h>

#include <random>

#include "tests/support/load.h"

namespace berth {
namespace {

MeasuredLoad::Estimate load_on(const Fleet& fleet, std::string_view name) {
  const NodeId id = fleet.find_node(name)->id;
  return measured_load(fleet).estimate(fleet, fleet.page_of(id), id % kPageRows);
}

Fleet fleet_of_ten_cores_each(const std::vector<std::string>& names) {
  Fleet fleet;
  for (const std::string& name : names) add_node(fleet, {.name = name, .vcpus = 10});
  return fleet;
}

TEST(MeasuredLoad, CountsEveryKindOfCpuAndNoAllocationRatio) {
  Fleet fleet;
  const NodeId id = add_node(
      fleet, {.name = "n",
              .inventories = {{.resource = kVcpu, .total = 8, .allocation_ratio = 4}, {kPcpu, 4}, {kMilliCpu, 2000}}});
  const Uuid node = test_uuid("n");
  const Consumer consumer{.uuid = {0, 1}, .allocations = {{node, kMilliCpu, 500}, {node, kPcpu, 2}, {node, kVcpu, 3}}};
  fleet.apply(PutConsumer{Cow(consumer)});
  EXPECT_FLOAT_EQ(physical_cores(fleet.node(id)), 14);
  EXPECT_FLOAT_EQ(cpus_asked(consumer.workload()), 5.5F);
  EXPECT_FLOAT_EQ(claimed_cpus(fleet.page_of(id), id), 5.5F);
  EXPECT_FLOAT_EQ(claimed_cpus(fleet.page_of(id))[id], 5.5F);
}

TEST(MeasuredLoad, FollowsTheClaimsMadeSinceTheSample) {
  const struct {
    const char* name;
    float sampled_cpu;
    std::int64_t vcpus_now;
    float cpu;
    float pressure;
  } cases[] = {
      {"no change", 0.2F, 4, 0.2F, 0.4F},
      {"a newcomer counts as busy", 0.2F, 7, 0.5F, 0.4F},
      {"a leaver takes its part along", 0.2F, 1, 0.05F, 0.1F},
      {"but no more than its CPUs could make", 0.9F, 2, 0.7F, 0.2F},
  };
  for (const auto& c : cases) {
    Fleet fleet = fleet_of_ten_cores_each({"n"});
    add_resident(fleet, "n", {.name = "vm", .vcpus = 4});
    record_load(fleet, {load_reading(fleet, "n", c.sampled_cpu, 0.4F)});
    add_resident(fleet, "n", {.name = "vm", .vcpus = c.vcpus_now});
    EXPECT_NEAR(load_on(fleet, "n").cpu, c.cpu, 1e-6) << c.name;
    EXPECT_NEAR(load_on(fleet, "n").pressure, c.pressure, 1e-6) << c.name;
  }
}

TEST(MeasuredLoad, WhatIsUnknownIsTheAverageOfWhatIsKnown) {
  Fleet fleet = fleet_of_ten_cores_each({"a", "b", "silent"});
  add_resident(fleet, "silent", {.vcpus = 5});
  EXPECT_FLOAT_EQ(load_on(fleet, "silent").cpu, 0.5F) << "with no sample at all, claims alone count";
  record_load(fleet, {load_reading(fleet, "a", 0.2F, 0.3F), load_reading(fleet, "b", 0.6F)});
  EXPECT_FLOAT_EQ(load_on(fleet, "b").pressure, 0.3F);
  EXPECT_FLOAT_EQ(load_on(fleet, "silent").cpu, 0.4F);
  add_resident(fleet, "silent", {.vcpus = 2});
  record_load(fleet, {load_reading(fleet, "b", 0.6F)});
  EXPECT_FLOAT_EQ(load_on(fleet, "silent").cpu, 0.6F) << "a repeated sample has not seen the new claim";
}

TEST(MeasuredLoad, AnOlderSampleReplacesOnlyAMisdatedOne) {
  for (const bool is_misdated : {false, true}) {
    Fleet fleet = fleet_of_ten_cores_each({"n"});
    auto first = load_reading(fleet, "n", 0.2F);
    first.is_misdated = is_misdated;
    record_load(fleet, {first, load_reading(fleet, "n", 0.9F, NAN, first.time - 1)});
    EXPECT_FLOAT_EQ(load_on(fleet, "n").cpu, is_misdated ? 0.9F : 0.2F);
  }
}

TEST(MeasuredLoad, ForgetsStaleSamplesAndThoseOfRemovedNodes) {
  Fleet fleet = fleet_of_ten_cores_each({"old", "fresh"});
  record_load(fleet, {load_reading(fleet, "old", 0.9F, NAN, 10), load_reading(fleet, "fresh", 0.2F, NAN, 20)});
  MeasuredLoad load = measured_load(fleet);
  EXPECT_FALSE(load.needs_sweep(fleet, 10));
  EXPECT_TRUE(load.needs_sweep(fleet, 20));
  load.sweep(fleet, 20);
  EXPECT_EQ(load.reading(fleet, 0), nullptr);
  EXPECT_FLOAT_EQ(load.estimate(fleet, fleet.page_of(0), 0).cpu, 0.2F);

  fleet.apply(DropProvider{test_uuid("fresh")});
  EXPECT_EQ(load.reading(fleet, add_node(fleet, {.name = "heir to its row"})), nullptr);
  EXPECT_TRUE(load.needs_sweep(fleet, 0));
  load.sweep(fleet, 0);
  EXPECT_TRUE(load.is_empty());
}

TEST(MeasuredLoad, RisesWithClaimsByNoMoreThanTheirCpus) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    Fleet fleet = fleet_of_ten_cores_each({"n"});
    add_resident(fleet, "n", {.name = "vm", .vcpus = static_cast<std::int64_t>(random() % 10)});
    record_load(fleet, {load_reading(fleet, "n", static_cast<float>(random() % 100) / 100)});
    fleet.apply(DropConsumer{test_uuid("vm")});
    EXPECT_GE(load_on(fleet, "n").cpu, -1e-6F);
    for (int count = 0; count < 12; ++count) {
      const float before = load_on(fleet, "n").cpu;
      add_resident(fleet, "n");
      const float rise = load_on(fleet, "n").cpu - before;
      EXPECT_TRUE(rise >= 0 && rise <= 0.1F + 1e-6F) << rise;
    }
  }
}

}  // namespace
}  // namespace berth
