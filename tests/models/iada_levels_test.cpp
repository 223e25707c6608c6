// From samples to levels: the thresholds, the trained classifier, and the profile that uses either.
#include <gtest/gtest.h>

#include <random>

#include "models/iada/profile.h"
#include "tests/support/refusal.h"

namespace berth::iada {
namespace {

struct IadaSample {
  float netp = 0;
  float nets = 0;
  float blk = 0;
  float mbw = 0;
  float llcmr = 0;
  float llcocc = 0;
  float cpu = 0;

  [[nodiscard]] std::vector<float> reading() const { return {netp, nets, blk, mbw, llcmr, llcocc, cpu}; }
};

// A row every ten seconds.
Series series_of_samples(const std::vector<std::pair<int, IadaSample>>& stretches) {
  Series series{{kIadaMetrics.begin(), kIadaMetrics.end()}};
  for (const auto& [rows, sample] : stretches) {
    for (int row = 0; row < rows; ++row) {
      series.times.push_back(10 * static_cast<double>(series.rows()));
      for (const float value : sample.reading()) series.values.push_back(value);
    }
  }
  return series;
}

// For the CPU, memory, disk, cache and network: 0 is absent, 3 is high, and ? was not measured.
std::string level_digits(const Measured& levels) {
  std::string digits;
  for (const auto& level : levels) digits += level ? static_cast<char>('0' + static_cast<int>(*level)) : '?';
  return digits;
}

std::string levels_for(const IadaSample& sample, const Classifier* classifier = nullptr,
                       const std::optional<Levels>& held = {}) {
  return level_digits(classify(series_of_samples({{5, sample}}), 0, 5, classifier, held));
}

// The CPU at about 20, 50 and 80 per cent, and a disk that is only ever run flat out.
std::string trained_model() {
  std::string table = "label,cpu,blk\n";
  for (const int jitter : {-2, -1, 0, 1, 2}) {
    for (const int cpu : {20, 50, 80}) table += fmt::format("compute,{},0\n", cpu + jitter);
    table += fmt::format("io_heavy,5,{}\n", 30 + jitter);
  }
  return train_classifier({.data = {{"labelled.csv", table}}});
}

TEST(Thresholds, GiveEachResourceItsLevel) {
  const struct {
    const char* name;
    IadaSample sample;
    const char* levels;
    const char* busiest;
  } cases[] = {
      {"idle", {}, "00000", "cpu"},
      {"just below low", {.cpu = 4.9F}, "00000", "cpu"},
      {"at low", {.cpu = 5}, "10000", "cpu"},
      {"at moderate", {.cpu = 30}, "20000", "cpu"},
      {"at high", {.cpu = 70}, "30000", "cpu"},
      {"memory", {.mbw = 50, .cpu = 60}, "23000", "memory"},
      {"a disk saturates early", {.blk = 25, .cpu = 60}, "20300", "disk"},
      {"the link", {.netp = 60, .nets = 5}, "00003", "network"},
      {"the network's queue", {.netp = NAN, .nets = 25}, "00002", "network"},
      {"any work fills the cache", {.llcocc = 70, .cpu = 30}, "20030", "cpu"},
      {"an idle process's misses", {.llcmr = 90, .cpu = 6}, "10000", "cpu"},
      {"misses with no CPU reading", {.llcmr = 90, .cpu = NAN}, "?0030", "cache"},
      {"nothing measured", {NAN, NAN, NAN, NAN, NAN, NAN, NAN}, "?????", "cpu"},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(levels_for(c.sample), c.levels) << c.name;
    EXPECT_EQ(kPressureNames[busiest_resource(use_of(c.sample.reading()))], c.busiest) << c.name;
  }
}

TEST(Thresholds, MoreUseNeverLowersALevel) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 200; ++trial) {
    Series series = series_of_samples({{1, {}}});
    for (float& value : series.values) value = static_cast<float>(random() % 70);
    const Measured before = classify(series, 0, 1, nullptr);
    series.values[random() % kIadaMetrics.size()] += static_cast<float>(random() % 30);
    const Measured after = classify(series, 0, 1, nullptr);
    EXPECT_TRUE(std::ranges::equal(before, after, std::less_equal())) << "trial " << trial;
  }
}

TEST(Classifier, ReadsTheResourceFromALabelsFirstWord) {
  const std::pair<const char*, const char*> cases[] = {{"CPU", "cpu"},          {"mem-bound", "memory"}, {"io", "disk"},
                                                       {"cache_miss", "cache"}, {"net out", "network"},  {"memo", ""}};
  for (const auto& [label, name] : cases) {
    const auto resource = resource_of(label);
    EXPECT_EQ(resource ? kPressureNames[*resource] : "", name) << label;
  }
}

TEST(Classifier, NamesFamiliarSamplesAndLeavesTheRestToThresholds) {
  const Classifier classifier(Json::parse(trained_model()));
  const struct {
    const char* name;
    IadaSample sample;
    std::optional<std::size_t> resource;
    const char* label;
  } cases[] = {
      {"between two trained loads", {.cpu = 65}, 0, "compute"},
      {"the disk", {.blk = 28, .cpu = 6}, 2, "io_heavy"},
      {"with a gap", {.blk = 28, .cpu = NAN}, 2, "io_heavy"},
      {"far from all", {.blk = 100, .cpu = 100}, std::nullopt, "io_heavy"},
      {"a resource that it never saw", {.netp = 90}, std::nullopt, "network"},
  };
  for (const auto& c : cases) {
    EXPECT_EQ(classifier.resource(c.sample.reading()), c.resource) << c.name;
    EXPECT_EQ(classifier.label(c.sample.reading()), c.label) << c.name;
  }
}

TEST(Classifier, LearnsStepsOnlyFromThreeDistinctLoads) {
  const Classifier classifier(Json::parse(trained_model()));
  EXPECT_EQ(classifier.steps(0), (Steps{5, 35, 65}));
  EXPECT_EQ(classifier.steps(2), kThresholds[2]);
  EXPECT_EQ(levels_for({.cpu = 33}, &classifier), "10000");
  EXPECT_EQ(levels_for({.mbw = 50, .cpu = 67}, &classifier), "32000") << "what it does not name is a level lower";
  EXPECT_EQ(levels_for({.blk = 100, .mbw = 50, .cpu = 67}, &classifier), "23300") << "unfamiliar, so by thresholds";
}

TEST(Classifier, RefusesOneLabelAndAModelThatLacksAnyPart) {
  EXPECT_EQ(fault_from([] { train_classifier({.data = {{"one.csv", "label,cpu\nweb,1\nWEB,2\n"}}}); }),
            Fault::kInvalid);
  const Json model = Json::parse(trained_model());
  for (std::ptrdiff_t at = 0; at < std::ssize(model.members()); ++at) {
    Json::Object parts = model.members();
    parts.erase(parts.begin() + at);
    EXPECT_EQ(fault_from([&] { const Classifier damaged{Json(parts)}; }), Fault::kInvalid) << model.members()[at].first;
  }
}

TEST(IadaProfile, AHeldLevelIsLeftOnlyByAMargin) {
  // Moderate runs from 30 to 70.
  const std::pair<float, const char*> cases[] = {{25, "10000"}, {27, "20000"}, {80, "20000"}, {85, "30000"}};
  for (const auto& [cpu, levels] : cases)
    EXPECT_EQ(levels_for({.cpu = cpu}, nullptr, Levels{Level::kModerate}), levels);
}

TEST(IadaProfile, GivesEachIntervalItsOwnLevels) {
  std::string intervals;
  for (const auto& [from, to, levels] : profile(series_of_samples({{20, {.cpu = 90}}, {25, {.blk = 30}}}), nullptr))
    intervals += fmt::format("{} to {}: {}; ", from, to, level_digits(levels));
  EXPECT_EQ(intervals, "0 to 20: 30000; 20 to 45: 00300; ");
  EXPECT_TRUE(profile(series_of_samples({}), nullptr).empty());
}

TEST(IadaProfile, ThePresentIsTheLastSettledInterval) {
  const IadaSample quiet{.cpu = 4};
  const IadaSample busy{.cpu = 90};
  const struct {
    const char* name;
    std::vector<std::pair<int, IadaSample>> stretches;
    const char* levels;
    std::optional<double> changed_at;
  } cases[] = {
      {"steady", {{60, busy}}, "30000"},
      {"changed", {{50, quiet}, {10, busy}}, "30000", 500},
      {"perhaps a spike", {{58, quiet}, {2, busy}}, "00000"},
      {"restless, so the mean", {{12, busy}, {12, quiet}, {12, busy}, {12, quiet}, {12, busy}}, "20000"},
  };
  for (const auto& c : cases) {
    const Present present = present_state(series_of_samples(c.stretches), nullptr, {});
    EXPECT_EQ(level_digits(present.levels), c.levels) << c.name;
    EXPECT_EQ(present.changed_at, c.changed_at) << c.name;
  }
}

TEST(IadaProfile, DeclaredLevelsFillOnlyWhatWasNotMeasured) {
  using enum Level;
  const Measured measured{kAbsent, std::nullopt, kLow};
  const Levels declared{kHigh, kHigh, kHigh, kModerate, kAbsent};
  EXPECT_EQ(level_digits(with_declared(measured, &declared)), "03120");
  EXPECT_EQ(level_digits(with_declared(measured, nullptr)), "0?1??");
  EXPECT_EQ(or_absent(measured), (Levels{kAbsent, kAbsent, kLow}));
}

}  // namespace
}  // namespace berth::iada
