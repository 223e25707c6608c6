// Reads the cloud's services in rounds, on the leader, and records how far behind each of them berth is.
#pragma once

#include "service/cloud/reconciler.h"
#include "service/jobs/job.h"
#include "service/ledger/table.h"

namespace berth {

// A service that berth reads. For one thread. Both methods throw Error, in one line that says what to mend.
class CloudSource {
 public:
  struct Round {
    std::int64_t requests = 0;
    std::size_t unsettled = 0;  // The things that are left for a later round.
    std::string warning;        // What it could not see.
  };

  virtual ~CloudSource() = default;
  // Makes each kind of request once, and says in a few words what it found.
  virtual std::string check() = 0;
  virtual Round follow(Reconciler& reconciler) = 0;
};

struct CloudSourceKind {
  std::string_view name;  // That of its section. Sources are read in the order of their names.
  // Seconds between rounds; 0 if it is not configured.
  double (*interval)(const Sections& config) = nullptr;
  bool (*is_dry_run)(const Sections& config) = nullptr;
  // It contacts nothing yet. `stop` fails its requests.
  std::unique_ptr<CloudSource> (*make)(const Sections& config, const std::stop_token& stop) = nullptr;
};

// Define one at namespace scope.
struct CloudSourceRegistration {
  explicit CloudSourceRegistration(const CloudSourceKind& kind) noexcept;
};
std::vector<CloudSourceKind> configured_sources(const Sections& config);

// How the reading of one source stands. It is in the ledger, so that every replica shows it.
struct CloudLink {
  Timestamp read_at = 0;  // When the last whole round began; 0 before the first.
  std::string problem;    // Why the last round failed; empty if it did not.
  std::string warning;
  std::int64_t requests = 0;  // These three are of the last whole round.
  double seconds = 0;
  std::size_t unsettled = 0;

  [[nodiscard]] double lag(Timestamp now) const {
    return read_at > 0 ? static_cast<double>(std::max<Timestamp>(now - read_at, 0)) : INFINITY;
  }
};

void json_fields(const auto& field, ConstOrNot<CloudLink> auto& link) {
  field("read_at", link.read_at);
  field.unless_empty("problem", link.problem);
  field.unless_empty("warning", link.warning);
  field("requests", link.requests);
  field("seconds", link.seconds);
  field("unsettled", link.unsettled);
}

CloudLink link_to(const Fleet& fleet, std::string_view source);
void add_cloud_gauges(std::vector<Metrics::Family>& families, const Fleet& fleet, const Sections& config);

// Safe on any thread.
class CloudWatch {
 public:
  explicit CloudWatch(const JobContext& context);
  ~CloudWatch() { stop_.request_stop(); }

  void reconfigure();
  // Brings the next round of every source forward, and calls `done`, if given, once they have been tried.
  void read_soon(Writer::Done done = {});

 private:
  struct Followed {
    CloudSourceKind kind;
    std::unique_ptr<CloudSource> source;
    Reconciler reconciler;
    double due = 0;
  };

  void tick();
  void follow(Followed& followed);

  JobContext context_;
  std::stop_source stop_;
  std::mutex mutex_;
  bool is_wanted_ = false;
  std::vector<Writer::Done> waiters_;

  // The ticker's own.
  std::shared_ptr<const Sections> config_;
  std::vector<Followed> sources_;
  Ticker ticker_;
};

}  // namespace berth
