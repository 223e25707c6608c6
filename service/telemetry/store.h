// Recent samples, in bounded memory and outside the ledger.
#pragma once

#include <map>
#include <mutex>

#include "service/telemetry/config.h"
#include "service/telemetry/ring.h"

namespace berth {

// Safe on any thread.
class TelemetryStore {
 public:
  struct Summary {
    Uuid uuid;
    std::uint64_t revision = 0;  // It rises with every change to the series, and is unique in the store.
    double newest = 0;
  };
  struct Usage {
    std::size_t series = 0;
    std::size_t bytes = 0;
  };

  // When memory runs short, the longest series lose their oldest rows. Returns how many samples were dropped because
  // not even the shortest series had room.
  std::size_t add(std::span<const Sample> samples, const TelemetryConfig& config, double now);
  // Forgets the series that nothing has arrived for since `cutoff`.
  void expire(double cutoff);

  // The last `most` rows from `since` on; none if the subject has no series.
  [[nodiscard]] Series series(const Subject& subject, double since = -INFINITY, std::size_t most = SIZE_MAX) const;
  [[nodiscard]] bool has(const Subject& subject) const;
  // Those that changed after `revision`.
  [[nodiscard]] std::vector<Summary> list(SubjectKind kind, std::uint64_t revision = 0) const;
  [[nodiscard]] Usage usage() const;

 private:
  struct Entry {
    SampleRing ring;
    std::uint64_t revision = 0;
    double arrived_at = 0;
  };

  void make_room(const TelemetryConfig& config);

  mutable std::mutex mutex_;
  std::map<Subject, Entry> entries_;
  std::size_t bytes_ = 0;
  std::size_t row_cap_ = SIZE_MAX;  // Lower than the configured number while memory is short.
  std::uint64_t revision_ = 0;
  double earliest_arrival_ = INFINITY;  // No series expires before it does.
};

}  // namespace berth
