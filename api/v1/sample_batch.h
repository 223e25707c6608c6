// Checks the samples of one request, whatever its format, and finds their subjects.
#pragma once

#include <map>
#include <set>

#include "base/clock.h"
#include "base/dates.h"
#include "core/fleet.h"
#include "service/input/resource_table.h"
#include "service/telemetry/sample.h"

namespace berth::v1 {

struct SampleBatch {
  std::vector<Sample> samples;
  std::size_t accepted = 0;
  std::size_t too_old = 0;
  // An agent may report a workload that has just ended, which must not cost it the rest of its batch.
  std::size_t skipped = 0;
  std::set<std::string> unknown;  // The first few names of those.
  std::string warning;            // Of the first live sample that was skipped for a value out of range.
  TableReport report;
};

// A cell or a value as Unix time: ISO 8601, or seconds or smaller units since 1970. Nothing if it is neither.
std::optional<double> time_in_text(std::string_view text, const TimeZone& zone);
double time_in_number(double number, const TimeZone& zone);

class BatchBuilder {
 public:
  struct Metric {
    Symbol name;
    bool is_per_cent = false;
    bool is_berths = false;
    Symbol stands_for;  // One of berth's, if the name says that it is that one in per cent, as cpu_percent does.
  };
  // Where a sample is in the request. It is called only if there is something to report, since places are slow to
  // build.
  using Place = std::function<std::string()>;

  explicit BatchBuilder(const Fleet& fleet) : fleet_(&fleet) {}

  // These throw Error, and leave it to the caller to add the place.
  const Metric& metric(std::string_view written);
  void add_value(const Metric& metric, double value);
  // Ends a sample, whose values have been added.
  void finish(std::string_view node, std::string_view workload, std::optional<double> time, const Place& place);

  // Throws Error, with the place, if the only samples had values out of range.
  SampleBatch take();

 private:
  struct Value {
    const Metric* metric = nullptr;
    Symbol name;
    float value = 0;
  };

  void use_own_names(bool is_history);
  void check_history() const;
  [[nodiscard]] std::string fault_in_range(const Consumer* workload, bool is_of_node) const;
  [[nodiscard]] bool is_too_old(double time) const;
  void keep(const Subject& subject, double time);

  const Fleet* fleet_;
  double now_ = precise_unix_time();
  std::map<std::string, Metric, std::less<>> metrics_;
  std::vector<Value> values_;
  std::size_t value_count_ = 0;
  SampleBatch batch_;
};

}  // namespace berth::v1
