// The filters that read one plain fact about a node.
#include "tests/plugins/trial.h"

namespace berth {
namespace {

Trial wanting_traits(const std::vector<std::string>& required, const std::vector<std::string>& forbidden) {
  return {{.constraints = {.required = test_symbols(required), .forbidden = test_symbols(forbidden)}}};
}

TEST(Traits, NeedsEveryRequiredTraitAndNoForbiddenOne) {
  Fleet fleet;
  add_node(fleet, {.name = "none"});
  add_node(fleet, {.name = "x", .traits = {"X"}});
  add_node(fleet, {.name = "xy", .traits = {"X", "Y"}});
  expect_verdicts("traits", fleet,
                  {{"none asked for", {}, "+++"},
                   {"required", wanting_traits({"X", "Y"}, {}), "--+", "lacks the trait X; lacks the trait Y"},
                   {"forbidden", wanting_traits({}, {"Y", "Z"}), "++-", "has the forbidden trait Y"},
                   {"both", wanting_traits({"X"}, {"Y"}), "-+-", "lacks the trait X"},
                   {"unheard of", wanting_traits({"Z"}, {}), "---", "lacks the trait Z"}});
  EXPECT_THAT(run_filter("traits", fleet, wanting_traits({"X", "Y"}, {})).misses, near_each({1, 0.5F, 0}));
}

TEST(Zone, KeepsTheNamedZone) {
  Fleet fleet;
  for (const char* zone : {"a", "b", ""}) add_node(fleet, {.name = std::string("in ") + zone, .zone = zone});
  expect_verdicts("zone", fleet,
                  {{"any", {}, "+++"},
                   {"named", {{.constraints = {.zone = Symbol("b")}}}, "-+-", "is not in the zone 'b'"},
                   {"unheard of", {{.constraints = {.zone = Symbol("c")}}}, "---", "is not in the zone 'c'"}});
}

TEST(MaxWorkloads, CountsTheNewcomer) {
  Fleet fleet = fleet_of_pairs();
  for (int more = 0; more < 48; ++more) {
    for (const char* node : {"b", "ab"}) add_resident(fleet, node);
  }
  expect_verdicts("max_workloads", fleet,
                  {{"default", {}, "+++-", "already runs 50 workloads, and the limit is 50"},
                   {"two", {{}, {{"limit", "2"}}}, "++--", "already runs 49 workloads, and the limit is 2"}});
}

}  // namespace
}  // namespace berth
