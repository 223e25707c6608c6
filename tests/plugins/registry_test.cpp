#include "tests/plugins/trial.h"

namespace berth {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Registry, HoldsEveryBuiltInPlugin) {
  auto plugins = registered_plugins();
  plugins.erase("memory_spread");  // Another test may have loaded it, for good.
  std::vector<std::string> listed;
  for (const auto& [name, entry] : plugins) {
    listed.push_back(name + (entry.filter != nullptr ? " filter" : "") + (entry.weigher != nullptr ? " weigher" : ""));
    EXPECT_EQ(entry.filter == nullptr, entry.filter_description.empty()) << name;
    EXPECT_EQ(entry.weigher == nullptr, entry.weigher_description.empty()) << name;
  }
  EXPECT_THAT(listed,
              testing::ElementsAre("affinity filter weigher", "aggregate_extra_specs filter",
                                   "complementarity filter weigher", "cores weigher", "cpu weigher", "demand weigher",
                                   "devices weigher", "disk weigher", "failover filter", "interference filter weigher",
                                   "load filter weigher", "max_workloads filter", "preferences weigher",
                                   "qoe_threshold filter weigher", "ram weigher", "resource_fit filter weigher",
                                   "tenant_isolation filter", "traits filter", "ts_dtw weigher", "zone filter"));
}

TEST(Registry, PluginsRefuseBadOptionsByName) {
  const struct {
    const char* plugin;
    std::string key;
    const char* value;
  } cases[] = {
      {"affinity", "member_cost", "-1"},       {"complementarity", "mode", "both"},
      {"complementarity", "rebate", "0.5"},    {"complementarity", "max_slowdown", "0.3"},
      {"interference", "mode", "product"},     {"interference", "max_score", "0.5"},
      {"max_workloads", "limit", "0"},         {"max_workloads", "limit", "1.5"},
      {"qoe_threshold", "best_effort", "try"}, {"qoe_threshold", "point_cost", "-1"},
      {"resource_fit", "strategy", "stack"},
  };
  for (const auto& c : cases) {
    const auto build = [&] {
      const PluginEntry entry = registered_plugins().at(c.plugin);
      Options options({{c.key, c.value, "berth.conf:3"}});
      if (entry.filter != nullptr) entry.filter(options);
      if (entry.weigher != nullptr) entry.weigher(options);
    };
    EXPECT_THAT(build, ThrowsMessage<Error>(HasSubstr("berth.conf:3: " + c.key))) << c.plugin;
  }
}

TEST(Registry, LoadsTheExampleAsOftenAsAsked) {
  load_plugin_library(BERTH_EXAMPLE_PLUGIN);
  load_plugin_library(BERTH_EXAMPLE_PLUGIN);
  Fleet fleet;
  add_node(fleet, {.name = "idle", .memory_mb = 4096});
  add_node(fleet, {.name = "busy", .memory_mb = 4096});
  add_node(fleet, {.name = "no memory", .memory_mb = 0});
  add_resident(fleet, "busy", {.memory_mb = 2048});
  expect_costs("memory_spread", fleet,
               {{"squared", {}, {0.0625F, 0.5625F, 0}},
                {"linear", {{}, {{"exponent", "1"}}}, {0.25F, 0.75F, 0}},
                {"no memory asked for", {{.memory_mb = 0}}, {0, 0, 0}}});
  EXPECT_THROW(run_weigher("memory_spread", fleet, {{}, {{"exponent", "0"}}}), Error);
}

TEST(Registry, AFaultyLibraryIsRefusedEachTimeAndAddsNothing) {
  const auto before = registered_plugins();
  for (const auto& [name, why] : {std::pair{"absent", "No such file"},
                                  {"other_build", "built for build 0123456789abcdef"},
                                  {"duplicate_name", "already a filter named 'zone'"},
                                  {"no_plugin", "registers no plugin"}}) {
    const std::string path = fmt::format("{}/lib{}.so", BERTH_FAULTY_PLUGINS, name);
    const auto refusal = testing::AllOf(HasSubstr(path), HasSubstr(why));
    for (int attempt = 0; attempt < 2; ++attempt) {
      EXPECT_THAT([&] { load_plugin_library(path); }, ThrowsMessage<Error>(refusal));
    }
    EXPECT_EQ(registered_plugins().size(), before.size());
    EXPECT_EQ(registered_plugins().at("zone").filter, before.at("zone").filter);
  }
}

}  // namespace
}  // namespace berth
