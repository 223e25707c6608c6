// Learns one node type's slowdown matrix from slowdowns seen beside any number of neighbours.
#pragma once

#include <map>
#include <vector>

#include "core/matrix.h"

namespace berth {

struct Neighbour {
  Symbol workload_class;
  float count = 1;
  float vcpus = 0;  // Of all `count` together, or 0 if unknown: then each is of the size that was measured.
};

struct Observation {
  Symbol workload_class;
  std::vector<Neighbour> beside;
  float slowdown = 1;
};

// What was believed before any observation.
struct StartingPoint {
  const SlowdownMatrix* matrix = nullptr;
  // It is another node type's, so its measured cells are a guess here and need no strong evidence to change.
  bool borrowed = false;
};

// A value with no threads, clock or randomness. Call `observe` for each observation, and `estimate` now and then.
class Learner {
 public:
  static constexpr std::size_t kMostClasses = 1024;
  static constexpr std::size_t kMostNeighbourClasses = 64;

  // Cheap. False if it is of no use: it lacks a class, a neighbour or a positive slowdown, or exceeds a limit above.
  bool observe(Observation observation);

  // The starting point's classes, then the others by name. Needs an observation or a starting matrix. Its time grows
  // with `size()`, which is bounded, and with the number of cells.
  [[nodiscard]] SlowdownMatrix estimate(const Symbol& node_type, StartingPoint start = {}) const;

  // Observing these in order gives a new learner the same estimates.
  [[nodiscard]] std::vector<Observation> remembered() const;
  [[nodiscard]] std::size_t size() const;

 private:
  struct Row {
    std::vector<Observation> observations;  // Oldest first.
    std::size_t terms = 0;                  // Their neighbours, counted together.
  };

  void trim(Row& row) const;
  [[nodiscard]] std::vector<Symbol> classes_after(const SlowdownMatrix* start) const;

  std::map<Symbol, Row> rows_;  // Also an empty one for a class seen only as a neighbour.
};

}  // namespace berth
