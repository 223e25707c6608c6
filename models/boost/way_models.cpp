#include "models/boost/way_models.h"

#include <cmath>

#include "models/ml/statistics.h"

namespace berth {
namespace {

constexpr std::size_t kFewestRecords = 50;
// Small, since two predictions stand before each request.
constexpr BoostingOptions kSmallTrees{.rounds = 25, .learning_rate = 0.25, .row_share = 1, .column_share = 1};

using Records = std::vector<const JobRecord*>;

RunningVariance spread_of(const Records& records) {
  RunningVariance spread;
  for (const JobRecord* record : records) spread.add(record->log_seconds);
  return spread;
}

double r_squared(const BoostedTrees& trees, const Records& held_out, double variance) {
  double missed = 0;
  for (const JobRecord* record : held_out) missed += std::pow(record->log_seconds - trees.predict(record->features), 2);
  return variance > 1e-9 ? 1 - (missed / static_cast<double>(held_out.size()) / variance) : 0;
}

BoostedTrees train_way(const WayHistory& history, Records& held_out) {
  std::vector<float> rows;
  std::vector<float> targets;
  for (const auto& bucket : history) {
    for (std::size_t at = 0; at < bucket.size(); ++at) {
      if (at >= bucket.size() - (bucket.size() / 5)) {
        held_out.push_back(&bucket[at]);
      } else {
        rows.insert(rows.end(), bucket[at].features.begin(), bucket[at].features.end());
        targets.push_back(bucket[at].log_seconds);
      }
    }
  }
  return BoostedTrees::train(rows, targets, kSmallTrees);
}

}  // namespace

std::optional<WayModels> train_way_models(const PerWay<WayHistory>& history) {
  PerWay<Records> all;
  for (const Way way : kWays) {
    for (const auto& bucket : history[way])
      for (const JobRecord& record : bucket) all[way].push_back(&record);
    if (all[way].size() < kFewestRecords) return std::nullopt;
  }
  WayModels models;
  PerWay<Records> held_out;
  Records both;
  for (const Way way : kWays) {
    models[way].trees = train_way(history[way], held_out[way]);
    both.insert(both.end(), held_out[way].begin(), held_out[way].end());
  }
  for (const Way way : kWays) {
    WayModel& model = models[way];
    model.r_squared = r_squared(model.trees, held_out[way], spread_of(held_out[way]).variance());
    model.joint_r_squared = r_squared(model.trees, held_out[way], spread_of(both).variance());
    const RunningVariance spread = spread_of(all[way]);
    model.mean = spread.mean;
    model.mean_error = std::sqrt(spread.variance() / spread.count);
  }
  return models;
}

}  // namespace berth
