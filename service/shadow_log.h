// What shadow mode has found: how often berth answered as the old Placement did, and the latest differences.
#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "base/json_writer.h"
#include "base/metrics.h"
#include "base/timestamp.h"

namespace berth {

// Safe on any thread.
class ShadowLog {
 public:
  struct Difference {
    Timestamp at = 0;
    std::string method;
    std::string target;
    std::string request_id;
    int placement_status = 0;
    int berth_status = 0;
    std::string detail;
  };

  explicit ShadowLog(Metrics& metrics) : metrics_(&metrics) {}

  void count(const std::string& result);
  void add(Difference difference);
  void write_report(JsonWriter& out) const;

 private:
  Metrics* metrics_;
  mutable std::mutex mutex_;
  std::map<std::string, std::int64_t> counts_{{"same", 0}, {"different", 0}, {"raced", 0}, {"failed", 0}};
  std::deque<Difference> recent_;
};

}  // namespace berth
