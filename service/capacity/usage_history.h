// Each zone's use, noted once a day, and when it will run out.
#pragma once

#include "models/capacity/trend.h"
#include "service/ledger/transaction.h"

namespace berth {

struct ZoneForecast {
  std::string zone;  // Empty for the nodes that have none.
  std::string resource;
  std::int64_t used = 0;
  std::int64_t held = 0;
  std::int64_t capacity = 0;  // Of the open nodes, and what closed ones hold.
  double days = 0;            // Of history.
  std::optional<Trend> trend;
  // Then the trend knows nothing of the workloads that have gone, and so overstates the growth.
  bool is_from_creation_times = false;

  // Of history, until there is a trend.
  [[nodiscard]] std::int64_t days_missing() const;
  // Nothing if that is more than ten years off.
  [[nodiscard]] std::optional<std::string> date_at(double per_day, Timestamp now) const;
  // Infinite if it does not grow.
  [[nodiscard]] double days_left(double per_day) const;
};

[[nodiscard]] bool is_usage_due(const Fleet& fleet, Timestamp now);
void note_usage(Transaction& transaction);

std::vector<ZoneForecast> forecast_usage(const Fleet& fleet, Timestamp now);

}  // namespace berth
