#include <gtest/gtest.h>

#include <filesystem>
#include <random>

#include "base/csv.h"
#include "base/text.h"
#include "models/ts_dtw/history.h"
#include "models/ts_dtw/nearest.h"

namespace berth {
namespace {

using Samples = std::vector<float>;

// The textbook's whole table. A cell is allowed where j - i is from -behind to ahead.
float plain_dtw(const Samples& a, const Samples& b, std::size_t behind, std::size_t ahead) {
  std::vector<Samples> table(a.size() + 1, Samples(b.size() + 1, INFINITY));
  table[0][0] = 0;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    for (std::size_t j = 1; j <= b.size(); ++j) {
      if (j + behind < i || j > i + ahead) continue;
      const float gap = a[i - 1] - b[j - 1];
      table[i][j] = (gap * gap) + std::min({table[i - 1][j], table[i][j - 1], table[i - 1][j - 1]});
    }
  }
  return table.back().back();
}

// In whole steps, so that every sum is exact.
Samples random_walk(std::mt19937& random, std::size_t length) {
  Samples walk(length);
  float level = 0;
  for (float& value : walk) value = level += static_cast<float>(random() % 7) - 3;
  return walk;
}

TEST(Dtw, IsThePlainAlgorithmWithinItsBandAndAbandonsOnlyAboveTheLimit) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 400; ++trial) {
    const Samples a = random_walk(random, 1 + (random() % 16));
    const Samples b = random_walk(random, a.size() + (random() % 5));
    const std::size_t band = random() % 8;
    const float expected = plain_dtw(a, b, band, band + b.size() - a.size());
    ASSERT_EQ(dtw(a, b, band), expected);
    ASSERT_EQ(dtw(b, a, band, expected), expected);
    ASSERT_EQ(dtw(a, b, band, expected - 0.5F), INFINITY);
    ASSERT_EQ(dtw(a, b, SIZE_MAX), plain_dtw(a, b, 99, 99));
    ASSERT_LE(lb_kim(a, b), expected);
    ASSERT_LE(a.size() == b.size() ? lb_keogh(Envelope(a, band), b) : 0, expected);
  }
  EXPECT_EQ(dtw({}, Samples{1}, 3), INFINITY);
  EXPECT_EQ(lb_keogh(Envelope(Samples{0, 1, 0, 0}, 1), Samples{3, 1, -1, 1}), 4 + 0 + 1 + 1);
}

TEST(Dtw, ThePrunedSearchFindsWhatAFullOneDoes) {
  std::mt19937 random(2);
  const auto random_sketch = [&] {
    ScaledSketch sketch;
    for (int counter = 0; counter < 3; ++counter)
      sketch.push_back(curve_of(random_walk(random, counter > 0 && random() % 4 == 0 ? 0 : kSketchPoints)));
    return sketch;
  };
  std::vector<ScaledSketch> records(20);
  std::vector<const ScaledSketch*> candidates;
  for (auto& record : records) candidates.push_back(&(record = random_sketch()));
  for (int trial = 0; trial < 20; ++trial) {
    const ScaledSketch query = random_sketch();
    Samples distances;
    for (const auto& record : records) {
      float sum = 0;
      float shared = 0;
      for (std::size_t at = 0; at < query.size(); ++at) {
        if (!query[at] || !record[at]) continue;
        sum += dtw(*query[at], *record[at], kSketchBand);
        ++shared;
      }
      distances.push_back(sum / shared);
    }
    EXPECT_EQ(distances[NearestSearch(query).among(candidates).value()], std::ranges::min(distances));
  }
  EXPECT_FALSE(NearestSearch(ScaledSketch(3)).among(candidates));
}

std::vector<std::pair<std::string, Samples>> read_labelled_series(const std::filesystem::path& path) {
  const std::string text = read_file(path);
  CsvReader reader(text, [](auto cells) { return cells.front() == "label"; }, "label");
  std::vector<std::pair<std::string, Samples>> all;
  for (CsvRow row; reader.next(row);) {
    Samples& series = all.emplace_back(row.cells.front(), Samples()).second;
    for (std::size_t at = 1; at < row.cells.size(); ++at) series.push_back(reader.number(row, at).value());
  }
  return all;
}

TEST(Dtw, GivesGunPointsPublishedErrors) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "It takes too long without optimisation.";
#endif
  const auto folder = std::filesystem::path(BERTH_SOURCE_DIR).parent_path() / "shared/data/dtw-gunpoint";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "It needs " << folder;
  const auto train = read_labelled_series(folder / "train.csv");
  const auto test = read_labelled_series(folder / "test.csv");
  const auto errors = [&](std::size_t band) {
    return std::ranges::count_if(test, [&](const auto& query) {
      std::pair<float, std::string> nearest{INFINITY, ""};
      for (const auto& [label, series] : train)
        nearest = std::min(nearest, {dtw(query.second, series, band, nearest.first), label});
      return nearest.second != query.first;
    });
  };
  EXPECT_EQ(test.size(), 150);
  EXPECT_EQ(errors(SIZE_MAX), 14);
  EXPECT_EQ(errors(0), 13);  // Euclidean.
}

TEST(Sketch, SkipsGapsAndKeepsTheEnds) {
  const Curve curve = curve_of({0, NAN, 47}).value();
  for (std::size_t at = 0; at < curve.size(); ++at) EXPECT_NEAR(curve[at], at, 1e-4);
  EXPECT_FALSE(curve_of({NAN}));
}

void add_applications(HistoryRecord& record, int count, const char* name, float slowdown, const char* vm = "") {
  record.applications.insert(record.applications.end(), count, {Symbol(name), vm, slowdown});
}

TEST(History, GainsAreThoseOfTable8) {
  std::vector<HistoryRecord> records(6);
  add_applications(records[0], 5, "nab", 4800.0F / 549);
  add_applications(records[1], 5, "perlbench", 5802.0F / 524);
  add_applications(records[2], 5, "povray", 6298.0F / 551);
  add_applications(records[3], 3, "nab", 4746.0F / 549);
  add_applications(records[3], 2, "povray", 5205.0F / 551);
  add_applications(records[4], 3, "nab", 4698.0F / 549);
  add_applications(records[4], 2, "perlbench", 5046.0F / 524);
  add_applications(records[5], 3, "perlbench", 5832.0F / 524);
  add_applications(records[5], 2, "povray", 5989.0F / 551);
  std::vector<const HistoryRecord*> pointers;
  for (const auto& record : records) pointers.push_back(&record);
  const Gains gains = gains_of(pointers);
  EXPECT_EQ(gains.size(), 6);
  for (const auto& [own, other, gain] : {std::tuple{"nab", "povray", 0.0114},
                                         {"nab", "perlbench", 0.0217},
                                         {"perlbench", "nab", 0.1498},
                                         {"perlbench", "povray", -0.0051},
                                         {"povray", "nab", 0.2100},
                                         {"povray", "perlbench", 0.0516}}) {
    EXPECT_NEAR(gains.at({Symbol(own), Symbol(other)}), gain, 1e-4) << own << " | " << other;
  }
}

TEST(History, SensitivityWeighsAFullerVmMore) {
  HistoryRecord record;
  add_applications(record, 1, "a", 2, "small");
  add_applications(record, 1, "a", 3, "large");
  add_applications(record, 1, "a", 5, "large");
  add_applications(record, 1, "b", NAN, "large");
  const std::map<Symbol, float> expected{{Symbol("a"), ((1 * 2) + (3 * 4)) / 4.0F}};
  EXPECT_EQ(sensitivities(record), expected);
}

}  // namespace
}  // namespace berth
