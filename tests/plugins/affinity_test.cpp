#include "tests/plugins/trial.h"

namespace berth {
namespace {

TestWorkload member_of(const char* group, Policy policy, const char* scope = "") {
  return {.constraints = {.group = Group{group, policy, Symbol(scope)}}};
}

// "web" has two members on n0 and one on n2. Zones are a, a, b, a, none; racks are r1, r1, r2, r3, none.
Fleet fleet_of_racks() {
  Fleet fleet;
  add_node(fleet, {.name = "n0", .zone = "a", .labels = {{"rack", "r1"}}});
  add_node(fleet, {.name = "n1", .zone = "a", .labels = {{"rack", "r1"}}});
  add_node(fleet, {.name = "n2", .zone = "b", .labels = {{"rack", "r2"}}});
  add_node(fleet, {.name = "n3", .zone = "a", .labels = {{"rack", "r3"}}});
  add_node(fleet, {.name = "n4"});
  for (const char* node : {"n0", "n0", "n2"}) add_resident(fleet, node, member_of("web", Policy::kSoftAffinity));
  add_resident(fleet, "n3", member_of("web2", Policy::kAffinity));
  return fleet;
}

TEST(Affinity, EnforcesHardPoliciesByNodeOrLabel) {
  using enum Policy;
  expect_verdicts(
      "affinity", fleet_of_racks(),
      {{"no group", {}, "+++++"},
       {"soft together", {member_of("web", kSoftAffinity)}, "+++++"},
       {"soft apart", {member_of("web", kSoftAntiAffinity)}, "+++++"},
       {"together", {member_of("web", kAffinity)}, "+-+--", "has no member of the group 'web' on it"},
       {"apart", {member_of("web", kAntiAffinity)}, "-+-++", "has a member of the group 'web' on it"},
       {"one rack", {member_of("web", kAffinity, "rack")}, "+++--", "has no member of the group 'web' in its 'rack'"},
       {"racks", {member_of("web", kAntiAffinity, "rack")}, "---+-", "has a member of the group 'web' in its 'rack'"},
       {"zones", {member_of("web2", kAntiAffinity, "zone")}, "--+--", "has a member of the group 'web2' in its 'zone'"},
       {"the first member", {member_of("new", kAffinity)}, "+++++"},
       {"the first member needs the label", {member_of("new", kAffinity, "rack")}, "++++-", "has no 'rack'"}});
}

TEST(Affinity, LetsAsManyShareADomainAsTheGroupAllows) {
  const auto at_most = [](std::int64_t most, const char* scope) {
    const TestWorkload member{.constraints = {.group = Group{"web", Policy::kAntiAffinity, Symbol(scope), most}}};
    return run_filter("affinity", fleet_of_racks(), {member}).passed;
  };
  EXPECT_EQ(at_most(2, ""), "-++++");
  EXPECT_EQ(at_most(3, ""), "+++++");
  EXPECT_EQ(at_most(2, "rack"), "--++-");
}

TEST(Affinity, ChargesSoftPoliciesForEachMember) {
  using enum Policy;
  expect_costs("affinity", fleet_of_racks(),
               {{"no group", {}, {0, 0, 0, 0, 0}},
                {"hard", {member_of("web", kAntiAffinity)}, {0, 0, 0, 0, 0}},
                {"together", {member_of("web", kSoftAffinity)}, {1, 3, 2, 3, 3}},
                {"apart", {member_of("web", kSoftAntiAffinity)}, {2, 0, 1, 0, 0}},
                {"one rack", {member_of("web", kSoftAffinity, "rack")}, {1, 1, 2, 3, 3}},
                {"racks", {member_of("web", kSoftAntiAffinity, "rack")}, {2, 2, 1, 0, 0}},
                {"member_cost", {member_of("web", kSoftAntiAffinity), {{"member_cost", "0.5"}}}, {1, 0, 0.5F, 0, 0}}});
  EXPECT_TRUE(make_plugin(registered_plugins().at("affinity").filter, {})->implies_weigher());
}

TEST(Affinity, SeesMembersInOtherPages) {
  Fleet fleet;
  for (int at = 0; at < 300; ++at) {
    add_node(fleet, {.name = std::to_string(at), .labels = {{"rack", at == 3 || at == 299 ? "far" : "near"}}});
  }
  add_resident(fleet, "299", member_of("web", Policy::kAffinity));
  std::string expected(300, '-');
  expected[299] = '+';
  EXPECT_EQ(run_filter("affinity", fleet, {member_of("web", Policy::kAffinity)}).passed, expected);
  expected[3] = '+';
  EXPECT_EQ(run_filter("affinity", fleet, {member_of("web", Policy::kAffinity, "rack")}).passed, expected);
}

}  // namespace
}  // namespace berth
