#include "models/boost/way_models.h"

#include <cmath>

namespace berth {
namespace {

constexpr std::size_t kFewestRecords = 50;
// Small, since two predictions stand before each request.
constexpr BoostingOptions kSmallTrees{.rounds = 25, .learning_rate = 0.25, .row_share = 1, .column_share = 1};

double r_squared(const BoostedTrees& trees, const std::vector<const JobRecord*>& records) {
  double mean = 0;
  for (const JobRecord* record : records) mean += record->log_seconds / static_cast<double>(records.size());
  double missed = 0;
  double spread = 0;
  for (const JobRecord* record : records) {
    missed += std::pow(record->log_seconds - trees.predict(record->features), 2);
    spread += std::pow(record->log_seconds - mean, 2);
  }
  return spread > 1e-9 ? 1 - (missed / spread) : 0;
}

WayModel train_way(const WayHistory& history) {
  std::vector<float> rows;
  std::vector<float> targets;
  std::vector<const JobRecord*> held_out;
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
  WayModel model{BoostedTrees::train(rows, targets, kSmallTrees)};
  model.r_squared = r_squared(model.trees, held_out);
  return model;
}

}  // namespace

std::optional<WayModels> train_way_models(const PerWay<WayHistory>& history) {
  for (const Way way : kWays) {
    std::size_t records = 0;
    for (const auto& bucket : history[way]) records += bucket.size();
    if (records < kFewestRecords) return std::nullopt;
  }
  WayModels models;
  for (const Way way : kWays) models[way] = train_way(history[way]);
  return models;
}

}  // namespace berth
