// Holds everything that a fleet keeps up step by step to a recount from scratch.
#include "core/fleet.h"

#include <gtest/gtest.h>

#include <set>
#include <tuple>

#include "tests/core/fleet_model.h"

namespace berth {
namespace {

using CohortCounts = std::map<std::tuple<std::string_view, std::int64_t, float>, std::int64_t>;

struct RecountedTree {
  std::vector<Provider> providers;
  std::set<Uuid> consumers;
  CohortCounts cohorts;  // By class, VCPUs and max_slowdown.
};

// By root.
std::map<Uuid, RecountedTree> recount_trees(FleetModel model) {
  std::map<Uuid, RecountedTree> trees;
  for (const auto& [uuid, consumer] : model.consumers) {
    std::map<Uuid, std::int64_t> homes;
    for (const auto& [provider, resource, amount] : consumer.allocations) {
      for (auto& inventory : model.providers.at(provider).inventories) {
        if (inventory.resource == resource) inventory.used += amount;
      }
      trees[model.root_of(provider)].consumers.insert(uuid);
      if (resource != kDiskGb) homes[model.root_of(provider)] += resource == kVcpu ? amount : 0;
    }
    if (homes.empty()) homes[model.root_of(consumer.allocations.front().provider)] = 0;
    for (const auto& [root, vcpus] : homes) {
      ++trees[root].cohorts[{consumer.workload_class.text(), std::max<std::int64_t>(vcpus, 1),
                             consumer.constraints().limits.max_slowdown}];
    }
  }
  for (const auto& [uuid, provider] : model.providers) trees[model.root_of(uuid)].providers.push_back(provider);
  return trees;
}

void expect_tree(const Fleet& fleet, const Node& node, const RecountedTree& tree) {
  ASSERT_EQ(node.providers.size(), tree.providers.size());
  for (const auto& provider : tree.providers) {
    ASSERT_EQ(fleet.tree_of(provider.uuid), &node);
    ASSERT_EQ(fleet.provider_named(provider.name), node.provider(provider.uuid));
    EXPECT_TRUE(*node.provider(provider.uuid) == provider);
  }
  std::set<Uuid> seen;
  for (const auto& provider : node.providers) {
    EXPECT_TRUE(provider->parent ? seen.contains(*provider->parent) : seen.empty());
    seen.insert(provider->uuid);
  }
  std::set<Uuid> consumers;
  node.consumers.for_each([&](const Uuid& uuid, const Cow<Consumer>& consumer) {
    consumers.insert(uuid);
    EXPECT_EQ(consumer.get(), fleet.consumer(uuid));
  });
  EXPECT_TRUE(consumers == tree.consumers);
  CohortCounts cohorts;
  for (const auto& cohort : node.cohorts) {
    cohorts[{fleet.census()[cohort.slot].name.text(), cohort.vcpus, cohort.limits.max_slowdown}] = cohort.count;
  }
  EXPECT_EQ(cohorts, tree.cohorts);
}

void expect_row_facts(const NodePage& page, std::size_t row, const RecountedTree& tree) {
  const Provider root = page.node(row) != nullptr ? page.node(row)->root() : Provider();
  const bool has_units = std::ranges::any_of(
      root.inventories, [](const Inventory& inventory) { return inventory.min_unit + inventory.step_size > 2; });
  EXPECT_EQ(page.present()[row], tree.providers.empty() ? 0 : 1);
  EXPECT_EQ(page.irregular()[row], tree.providers.size() > 1 || has_units);
  EXPECT_EQ(page.zones()[row], root.zone.id());
  EXPECT_EQ(page.types()[row], root.type.id());
  EXPECT_EQ(page.label(Symbol("rack"))[row], root.label(Symbol("rack")).id());
  EXPECT_EQ(page.with_trait(kDisabledTrait)[row], root.has_trait(kDisabledTrait));
  EXPECT_TRUE(tree.providers.empty() || std::ranges::count(page.distinct_types(), root.type) == 1);
}

void expect_resource_columns(const ResourceColumns& columns, const Symbol& resource,
                             const std::vector<RecountedTree>& rows) {
  ResourceColumns expected;
  for (std::size_t row = 0; row < kPageRows; ++row) {
    for (const auto& provider : rows[row].providers) {
      const Inventory* inventory = provider.inventory(resource);
      if (inventory == nullptr) continue;
      expected.room[row] += static_cast<std::int32_t>(std::max(std::min(inventory->free(), inventory->max_unit), {}));
      expected.used[row] += static_cast<float>(inventory->used);
      expected.capacity[row] += static_cast<float>(inventory->capacity());
    }
    expected.page_used += expected.used[row];
    expected.page_capacity += expected.capacity[row];
  }
  EXPECT_EQ(columns.room, expected.room);
  std::int64_t least_room = kMaxAmount;
  for (std::size_t row = 0; row < kPageRows; ++row) {
    if (!rows[row].providers.empty()) least_room = std::min<std::int64_t>(least_room, expected.room[row]);
  }
  EXPECT_EQ(columns.least_room, columns.resource.empty() ? 0 : least_room);
  EXPECT_EQ(columns.used, expected.used);
  EXPECT_EQ(columns.capacity, expected.capacity);
  EXPECT_EQ(columns.page_used, expected.page_used);
  EXPECT_EQ(columns.page_capacity, expected.page_capacity);
}

void expect_resident_columns(const Fleet& fleet, const NodePage& page, const std::vector<RecountedTree>& rows) {
  // Whole weights keep the sums exact, in whatever order they are taken.
  std::vector<float> by_slot;
  while (by_slot.size() < fleet.census().size()) by_slot.push_back(static_cast<float>(by_slot.size() + 1));
  Column<float> each{};
  Column<float> per_vcpu{};
  page.residents().add_to(each, by_slot, ClassMix::Weight::kEach);
  page.residents().add_to(per_vcpu, by_slot, ClassMix::Weight::kPerVcpu);
  for (std::size_t row = 0; row < kPageRows; ++row) {
    std::int64_t residents = 0;
    std::int64_t weights = 0;
    std::int64_t vcpu_weights = 0;
    bool guarded = false;
    for (const auto& [key, count] : rows[row].cohorts) {
      const auto& [name, vcpus, max_slowdown] = key;
      const std::int64_t weight = count * (fleet.slot_of(Symbol(name)) + 1);
      residents += count;
      weights += weight;
      vcpu_weights += weight * vcpus;
      guarded = guarded || max_slowdown > 0;
    }
    EXPECT_EQ(page.resident_counts()[row], static_cast<float>(residents));
    EXPECT_EQ(each[row], static_cast<float>(weights));
    EXPECT_FLOAT_EQ(per_vcpu[row], static_cast<float>(vcpu_weights));
    EXPECT_EQ(page.guarded()[row], guarded);
  }
}

void expect_consumer_indexes(const Fleet& fleet, const FleetModel& model) {
  std::map<std::string_view, std::int64_t> running;
  std::vector<const Consumer*> members;
  for (const auto& [uuid, consumer] : model.consumers) {
    const Consumer* found = fleet.find_consumer(consumer.name);
    ASSERT_TRUE(found != nullptr && found->uuid == uuid && found->allocations == consumer.allocations);
    ++running[consumer.workload_class.text()];
    if (const auto& group = consumer.constraints().group; group && group->name == "g") members.push_back(found);
  }
  EXPECT_EQ(fleet.consumers().size(), model.consumers.size());
  EXPECT_EQ(fleet.group_members("g"), members);
  std::map<std::string_view, std::int64_t> census;
  for (const auto& entry : fleet.census()) {
    if (entry.count == 0) continue;
    census[entry.name.text()] = entry.count;
    EXPECT_EQ(entry.declared ? entry.declared->min_qoe : 0,
              model.min_qoe.contains(entry.name) ? model.min_qoe.at(entry.name) : 0);
  }
  EXPECT_EQ(census, running);
}

void expect_recount(const Fleet& fleet, const FleetModel& model) {
  const auto trees = recount_trees(model);
  ASSERT_EQ(fleet.node_count(), trees.size());
  EXPECT_EQ(fleet.provider_names().size(), model.providers.size());
  expect_consumer_indexes(fleet, model);
  std::size_t nodes = 0;
  for (const auto& page : fleet.pages()) {
    std::vector<RecountedTree> rows(kPageRows);
    for (std::size_t row = 0; row < kPageRows; ++row) {
      if (const Node* node = page->node(row)) {
        EXPECT_EQ(node->id, page->first_id() + row);
        rows[row] = trees.at(node->root().uuid);
        expect_tree(fleet, *node, rows[row]);
      }
      expect_row_facts(*page, row, rows[row]);
    }
    nodes += page->node_count();
    for (const auto& resource : {kVcpu, kMemoryMb, kDiskGb}) {
      expect_resource_columns(page->resource(resource), resource, rows);
    }
    expect_resident_columns(fleet, *page, rows);
  }
  EXPECT_EQ(nodes, trees.size());
}

TEST(Fleet, EqualsARecountAfterRandomChangesAndSoDoItsSnapshots) {
  for (const unsigned nodes : {12U, 270U, 530U}) {
    SCOPED_TRACE(nodes);
    FleetChurn churn(nodes);
    for (unsigned at = 0; at < nodes; ++at) churn.add_provider(false);
    std::vector<std::pair<Fleet, FleetModel>> snapshots;
    for (int round = 0; round < 6; ++round) {
      for (int step = 0; step < 400; ++step) churn.step();
      snapshots.emplace_back(churn.fleet, churn.model);
      // Frees census slots and columns, for other classes to take.
      while (round == 2 && churn.model.consumers.size() > 5) churn.drop_consumer();
    }
    EXPECT_GT(churn.fleet.census().size(), 32U);
    EXPECT_GT(churn.fleet.pages().size(), nodes / kPageRows);
    while (!churn.model.consumers.empty()) churn.drop_consumer();
    EXPECT_TRUE(churn.fleet.census().empty());
    snapshots.emplace_back(churn.fleet, churn.model);
    for (const auto& [fleet, model] : snapshots) {
      expect_recount(fleet, model);
      if (HasFailure()) return;
    }
  }
}

TEST(Fleet, EqualsARecountAfterConsumersAreAddedInBulk) {
  FleetChurn churn(1);
  for (int at = 0; at < 270; ++at) churn.add_provider(false);
  for (int step = 0; step < 1000; ++step) churn.step();
  std::vector<Cow<Consumer>> consumers;
  churn.fleet.consumers().for_each([&](const Uuid&, const Cow<Consumer>& each) { consumers.push_back(each); });
  ASSERT_GT(consumers.size(), 50U);
  for (const auto& consumer : consumers) churn.fleet.apply(DropConsumer{consumer->uuid});
  churn.fleet.add_consumers(consumers);
  expect_recount(churn.fleet, churn.model);
}

TEST(ClassMix, CountsBeyondAByteInEveryLane) {
  for (const std::int64_t count : {1, 127, 128, 255, 256, 70'000}) {
    SCOPED_TRACE(count);
    std::vector<Cohort> cohorts;
    for (ClassSlot slot = 0; slot < 5; ++slot) cohorts.push_back({slot, 1, {}, count});
    ClassMix mix;
    mix.set_row(7, cohorts);
    Column<float> sums{};
    mix.add_to(sums, std::vector<float>{1, 2, 4, 8, 16}, ClassMix::Weight::kEach);
    Column<float> expected{};
    expected[7] = static_cast<float>(31 * count);
    EXPECT_EQ(sums, expected);
  }
}

TEST(Fleet, FindsNodesByNameOrUuidButNotTheirChildren) {
  Fleet fleet;
  add_node(fleet, {.name = "host"});
  add_node(fleet, {.name = "numa", .parent = "host"});
  EXPECT_EQ(fleet.find_node("host"), &fleet.node(0));
  EXPECT_EQ(fleet.find_node(test_uuid("host").text()), &fleet.node(0));
  EXPECT_EQ(fleet.find_node("numa"), nullptr);
  add_resident(fleet, "numa", {.vcpus = 8});
  EXPECT_EQ(fleet.fill(kVcpu), 0.25);
  EXPECT_EQ(fleet.fill(kDiskGb), 0);
}

}  // namespace
}  // namespace berth
