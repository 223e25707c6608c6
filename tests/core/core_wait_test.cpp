#include "core/core_wait.h"

#include <gtest/gtest.h>

#include <numbers>

namespace berth {
namespace {

TEST(CoreWait, IsTheNormalDistributionsExpectedExcess) {
  for (double z = -8; z <= 8; z += 0.01) {
    const double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
    const double exact = 3 * (density + (z * std::erfc(-z / std::numbers::sqrt2) / 2));
    EXPECT_NEAR(expected_wait(static_cast<float>(32 + (3 * z)), 9, 32), exact, 1e-4) << z;
  }
}

TEST(CoreWait, NothingWaitsWhileEachThreadHasACore) {
  DemandForecast busy{.mean_use = 0.9F};
  busy.use.fill(pack_share(0.9F));
  Hourly<float> weights{1};
  Runnable runnable;
  runnable.add(busy, 4);
  EXPECT_EQ(expected_wait(runnable, {}, weights, 4), 0);
  EXPECT_NEAR(expected_wait(runnable, runnable, weights, 4), 7.2 * 0.8, 0.03);
}

}  // namespace
}  // namespace berth
