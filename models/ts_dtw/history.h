// History records, arranged for TS-DTW's two choices.
//
// A class's sensitivity on a server has two parts: its trend over all records, by the number of applications, and how
// far the server's nearest record lies above that trend. Only the second needs a search, so a claim counts at once.
#pragma once

#include <memory>

#include "core/node_table.h"
#include "models/ts_dtw/record.h"

namespace berth {

// Immutable.
class History {
 public:
  explicit History(std::span<const HistoryRecord* const> records);

  [[nodiscard]] bool is_empty() const { return sketches_.empty(); }
  [[nodiscard]] const Gains& gains() const { return gains_; }
  [[nodiscard]] std::size_t class_count() const { return classes_.size(); }
  // `class_count()` for a class without records. Its trend is that of all classes together.
  [[nodiscard]] std::size_t index_of(const Symbol& workload_class) const;
  // The usual slowdown of the class as one of so many applications. It never falls as they rise.
  [[nodiscard]] float trend(std::size_t class_index, std::size_t applications) const;

  // Algorithm 1, for every class: the nearest record's sensitivity less the trend; NaN if no record compares.
  // The records searched are those of the class whose number of applications is closest to the server's.
  [[nodiscard]] std::vector<float> match(const Sketch& recent, std::size_t applications, const Symbol& node_type) const;
  // A match against other records, in this history's order of classes.
  [[nodiscard]] std::vector<float> adopt(const History& other, std::span<const float> excess) const;

 private:
  struct Case {
    std::size_t record = 0;
    float sensitivity = 1;
  };
  using CasesByCount = std::map<std::size_t, std::vector<Case>>;

  static std::vector<float> trend_through(const CasesByCount& cases);

  CounterScale scale_;
  std::vector<ScaledSketch> sketches_;
  std::vector<Symbol> node_types_;
  std::map<Symbol, std::size_t> classes_;
  std::vector<CasesByCount> cases_;
  std::vector<std::vector<float>> trends_;  // By class, then by number of applications.
  Gains gains_;
};

// The overlay that the ts_dtw weigher reads: what each node's recent series matched.
class HistoryMatches {
 public:
  struct Match {
    Uuid node;
    std::shared_ptr<const std::vector<float>> excess;  // What `History::match` gave.
  };

  // Matches of nodes that are not in the fleet are left out.
  HistoryMatches(std::shared_ptr<const History> history, const Fleet& fleet, std::span<const Match> matches);

  [[nodiscard]] const History& history() const { return *history_; }
  // NaN if the node has no match for the class.
  [[nodiscard]] float excess(const Fleet& fleet, NodeId node, std::size_t class_index) const;
  // Over the nodes that have one, or else 0.
  [[nodiscard]] float mean_excess(std::size_t class_index) const { return mean_excess_[class_index]; }

 private:
  std::shared_ptr<const History> history_;
  NodeTable<std::shared_ptr<const std::vector<float>>> by_node_;
  std::vector<float> mean_excess_;
};

}  // namespace berth
