#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "models/iada/kmeans.h"
#include "models/iada/svm.h"

namespace berth::iada {
namespace {

TEST(Kmeans, FindsTheMeansOfPlainClusters) {
  const struct {
    const char* name;
    std::vector<double> points;
    std::size_t count;
    std::vector<double> centres;
  } cases[] = {
      {"no points", {}, 3, {}},
      {"one centre", {1, 2, 6}, 1, {3}},
      {"three clusters", {50, 1, 90, 3, 52, 94}, 3, {2, 51, 92}},
      {"fewer distinct points than centres", {7, 7, 9, 7}, 3, {7, 9}},
  };
  for (const auto& c : cases) {
    std::vector<double> centres = kmeans({1, c.points}, c.count).values;
    std::ranges::sort(centres);
    EXPECT_EQ(centres, c.centres) << c.name;
  }
}

TEST(Kmeans, LeavesEachCentreAtTheMeanOfItsNearestPoints) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    Points points{2, std::vector<double>(80)};
    for (double& value : points.values) value = static_cast<double>(random() % 1000);
    const Points centres = kmeans(points, 1 + (seed % 5));
    ASSERT_EQ(centres.rows(), 1 + (seed % 5));
    std::vector<double> pulls(centres.values.size());
    for (std::size_t row = 0; row < points.rows(); ++row) {
      const std::size_t own = nearest(centres, points.row(row)).row;
      for (const std::size_t at : {0, 1}) pulls[(2 * own) + at] += points.row(row)[at] - centres.row(own)[at];
    }
    for (const double pull : pulls) EXPECT_NEAR(pull, 0, 1e-6) << "seed " << seed;
  }
}

TEST(Kmeans, MeasuresDistanceOverTheKnownCoordinates) {
  const Points centres{2, {0, 0, 10, 100}};
  EXPECT_EQ(nearest(centres, std::vector<double>{3, 4}).squared_distance, 25);
  const Nearest by_the_first = nearest(centres, std::vector<double>{8, NAN});
  EXPECT_EQ(by_the_first.row, 1U);
  EXPECT_EQ(by_the_first.squared_distance, 4);
}

TEST(Svm, SeparatesWhatNoLineCan) {
  const Points corners{2, {0, 0, 1, 1, 0, 1, 1, 0}};
  const Svm svm = fit_svm(corners, {0, 0, 1, 1}, 2, 100);
  for (std::size_t row = 0; row < 4; ++row) EXPECT_EQ(svm.predict(corners.row(row)), row / 2);
}

TEST(Svm, NamesTheClusterOfANewPointAmongAnyNumberOfLabels) {
  std::mt19937 random(1);
  const auto point_near = [&random](std::size_t label) {
    const std::size_t row = label / 4;
    return std::vector{static_cast<double>((30 * (label % 4)) + (random() % 10)),
                       static_cast<double>((30 * row) + (random() % 10))};
  };
  for (const std::size_t count : {std::size_t{2}, std::size_t{3}, std::size_t{5}, kMaxLabels}) {
    Points points{2};
    std::vector<double> labels;
    for (std::size_t label = 0; label < count; ++label) {
      for (auto left = 4 + (random() % 8); left > 0; --left) {
        for (const double value : point_near(label)) points.values.push_back(value);
        labels.push_back(static_cast<double>(label));
      }
    }
    const Svm svm = fit_svm(points, labels, 1.0 / 800, 100);
    for (std::size_t at = 0; at < 4 * count; ++at) EXPECT_EQ(svm.predict(point_near(at / 4)), at / 4) << count;
  }
}

}  // namespace
}  // namespace berth::iada
