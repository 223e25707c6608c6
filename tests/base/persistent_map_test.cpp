#include "base/persistent_map.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace berth {
namespace {

using MapItems = std::vector<std::pair<int, int>>;

void expect_same_items(const PersistentMap<int, int>& map, const std::map<int, int>& model) {
  MapItems items;
  map.for_each([&](int key, int value) { items.emplace_back(key, value); });
  EXPECT_EQ(items, MapItems(model.begin(), model.end()));
  EXPECT_EQ(map.size(), model.size());
  EXPECT_EQ(map.empty(), model.empty());
}

void expect_same_from(const PersistentMap<int, int>& map, const std::map<int, int>& model, int first) {
  constexpr std::size_t kEnough = 40;  // More than a leaf holds.
  MapItems scanned;
  map.scan_from(first, [&](int key, int value) {
    scanned.emplace_back(key, value);
    return scanned.size() < kEnough;
  });
  MapItems expected;
  for (auto at = model.lower_bound(first); at != model.end() && expected.size() < kEnough; ++at) {
    expected.emplace_back(*at);
  }
  EXPECT_EQ(scanned, expected);
  const int* found = map.find(first);
  EXPECT_EQ(found != nullptr ? *found : -1, model.contains(first) ? model.at(first) : -1);
}

TEST(PersistentMap, AgreesWithStdMapAndLeavesSnapshotsAlone) {
  // One leaf, two levels and three.
  for (const int keys : {20, 300, 4000}) {
    SCOPED_TRACE(keys);
    std::mt19937 random(keys);
    const auto any_key = [&] { return static_cast<int>(random() % keys); };
    PersistentMap<int, int> map;
    std::map<int, int> model;
    std::vector<std::pair<PersistentMap<int, int>, std::map<int, int>>> snapshots;
    for (const unsigned set_percent : {90U, 5U, 60U}) {
      for (int step = 0; step < 3 * keys; ++step) {
        if (const int key = any_key(); random() % 100 < set_percent) {
          map.set(key, step);
          model[key] = step;
        } else {
          map.erase(key);
          model.erase(key);
        }
        if (step % 7 == 0) expect_same_from(map, model, any_key());
        if (step % (keys / 2) == 0) snapshots.emplace_back(map, model);
      }
    }
    snapshots.emplace_back(map, model);
    for (int key = 0; key < keys; ++key) map.erase(key);
    expect_same_items(map, {});
    for (const auto& [old_map, old_model] : snapshots) expect_same_items(old_map, old_model);
  }
}

TEST(PersistentMap, FindsAStringByItsView) {
  PersistentMap<std::string, int> map;
  EXPECT_EQ(map.find(std::string_view("a")), nullptr);
  map.set("a", 1);
  EXPECT_EQ(*map.find(std::string_view("a")), 1);
}

}  // namespace
}  // namespace berth
