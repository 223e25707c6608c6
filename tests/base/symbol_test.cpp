#include "base/symbol.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <thread>
#include <vector>

namespace berth {
namespace {

TEST(Symbol, ComparesAsItsText) {
  const Symbol later("zebra");
  const Symbol earlier("aardvark");
  EXPECT_TRUE(later == Symbol("zebra"));
  EXPECT_FALSE(later == Symbol("Zebra"));
  EXPECT_NE(later.id(), earlier.id());
  EXPECT_TRUE(earlier < later);
  EXPECT_FALSE(later < Symbol("zebra"));
  EXPECT_TRUE(Symbol("") == Symbol());
  EXPECT_EQ(Symbol("").id(), 0U);
}

TEST(Symbol, ForgetsOnlyNamesThatNothingHolds) {
  constexpr std::uint32_t kNames = 30'000;
  const Symbol kept("kept");
  const auto churn = [&](const std::string& prefix) {
    std::uint32_t highest = 0;
    for (std::uint32_t at = 0; at < kNames; ++at) {
      const Symbol passing(prefix + std::to_string(at));
      ASSERT_NE(passing.id(), kept.id());
      highest = std::max(highest, passing.id());
    }
    EXPECT_LT(highest, kNames);
  };
  std::thread other(churn, "other");
  churn("main");
  other.join();
  EXPECT_EQ(kept.text(), "kept");
  EXPECT_TRUE(kept == Symbol("kept"));
}

}  // namespace
}  // namespace berth
