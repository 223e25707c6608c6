#include <gtest/gtest.h>

#include <random>

#include "models/iada/change_points.h"
#include "models/iada/run_lengths.h"

namespace berth::iada {
namespace {

using RowNumbers = std::vector<std::size_t>;

struct Plateau {
  std::size_t rows;
  float value;
};

Series series_of_plateaus(const std::vector<Plateau>& plateaus, const char* metric = "cpu") {
  Series series{{metric}};
  for (const auto& [rows, value] : plateaus) series.values.insert(series.values.end(), rows, value);
  series.times.resize(series.values.size());
  return series;
}

TEST(ChangePoints, AreShiftsThatLastAndMatter) {
  const struct {
    const char* name;
    std::vector<Plateau> plateaus;
    RowNumbers changes;
    std::size_t settled;
    const char* metric = "cpu";
  } cases[] = {
      {"no rows", {}, {}, 0},
      {"steady", {{40, 50}}, {}, 40},
      {"never measured", {{40, NAN}}, {}, 40},
      {"a step", {{20, 10}, {20, 80}}, {20}, 40},
      {"there and back", {{20, 10}, {20, 80}, {20, 10}}, {20, 40}, 60},
      {"a step too small to matter", {{20, 10}, {20, 16}}, {}, 40},
      {"a spike", {{20, 10}, {1, 90}, {20, 10}}, {}, 41},
      {"a burst", {{20, 10}, {6, 90}, {20, 10}}, {}, 46},
      {"too early to tell", {{30, 10}, {3, 90}}, {}, 30},
      {"just long enough", {{30, 10}, {4, 90}}, {30}, 34},
      {"gaps", {{10, NAN}, {10, 60}, {10, NAN}, {10, 60}}, {}, 40},
      {"a step of the CPU", {{20, 30}, {20, 60}}, {20}, 40},
      {"is only wandering for the cache", {{20, 30}, {20, 60}}, {}, 40, "llcocc"},
      {"any other metric has its own scale", {{20, 0.001F}, {20, 0.002F}}, {20}, 40, "latency"},
  };
  for (const auto& c : cases) {
    const Changes changes = find_changes(series_of_plateaus(c.plateaus, c.metric));
    EXPECT_EQ(changes.rows, c.changes) << c.name;
    EXPECT_EQ(changes.settled, c.settled) << c.name;
  }
}

TEST(ChangePoints, AreFoundThroughNoiseInWhicheverMetricMoves) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    Series series{{"cpu", "mbw", "blk"}};
    std::array<float, 3> means{20, 20, 20};
    RowNumbers planted;
    for (unsigned stretch = 0; stretch <= seed % 4; ++stretch) {
      if (stretch > 0) planted.push_back(series.rows());
      float& moving = means[random() % 3];
      moving = 90 - moving;
      for (auto left = 15 + (random() % 30); left > 0; --left) {
        series.times.push_back(0);
        for (const float mean : means) series.values.push_back(mean + static_cast<float>(random() % 11) - 5);
      }
    }
    EXPECT_EQ(find_changes(series).rows, planted) << "seed " << seed;
  }
}

TEST(RunLengths, StartWhereThePointsJump) {
  EXPECT_EQ(likeliest_runs({}), RowNumbers{0});
  EXPECT_EQ(likeliest_runs({1, std::vector<double>(30, 0)}), RowNumbers{0});
  for (const std::size_t jump : {8, 20, 32}) {
    Points points{1, std::vector<double>(jump, -5)};
    points.values.resize(40, 5);
    EXPECT_EQ(likeliest_runs(points), (RowNumbers{0, jump}));
  }
}

TEST(RunLengths, DivideAnyPointsInOrder) {
  std::mt19937 random(1);
  for (std::size_t width = 1; width <= kMaxChannels; ++width) {
    Points points{width, std::vector<double>(width * (1 + (random() % 50)))};
    for (double& value : points.values) value = (random() % 8 == 0 ? 50 : 1) * (static_cast<double>(random() % 9) - 4);
    const RowNumbers starts = likeliest_runs(points);
    EXPECT_EQ(starts.front(), 0U);
    EXPECT_LT(starts.back(), points.rows());
    EXPECT_EQ(std::ranges::adjacent_find(starts, std::greater_equal()), starts.end()) << width;
  }
}

TEST(PrincipalComponents, KeepOnlyTheAxesThatThePointsSpan) {
  // Five apart, on a line.
  const Points line = principal_components({2, {1, 1, 4, 5, 7, 9}}, 1);
  ASSERT_EQ(line.width, 1U);
  EXPECT_NEAR(std::abs(line.values[0]), 5, 1e-9);
  EXPECT_NEAR(line.values[1], 0, 1e-9);
  EXPECT_NEAR(line.values[2], -line.values[0], 1e-9);
}

}  // namespace
}  // namespace berth::iada
