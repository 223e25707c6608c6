// What the executor needs of a cloud. Each driver is a folder of connectors/, with a DriverRegistration.
#pragma once

#include "service/jobs/job.h"
#include "service/plans/progress.h"

namespace berth {

struct MoveOrder {
  const StoredPlan& plan;
  const PlannedMove& move;
  std::string receipt;  // What the driver gave to `commit`, once it has.
};

struct MoveReport {
  MoveState state = MoveState::kWaiting;
  std::string detail;
};

// For the executor's thread. A method throws Error if the cloud does not answer, and is then called again.
class Driver {
 public:
  // Stores that the move runs, with what the driver needs to recognise it later. If it returns false, the move has been
  // called off meanwhile, and must not be asked for.
  using Commit = std::function<bool(const std::string& receipt)>;

  virtual ~Driver() = default;

  [[nodiscard]] virtual bool runs(const Node& node) const = 0;
  // Whether its own settings have it carry out this plan of the rebalancer's, whatever the executor's mode.
  [[nodiscard]] virtual bool takes_unasked(const StoredPlan& /*plan*/) const { return false; }
  [[nodiscard]] virtual bool takes_any_unasked() const { return false; }

  // It must call `commit` before any request that could not safely be sent twice. kWaiting means "not yet".
  virtual MoveReport start(const MoveOrder& order, const Commit& commit) = 0;
  // For a move that was committed. kWaiting means that the cloud shows no trace of the request.
  virtual MoveReport look(const MoveOrder& order) = 0;
  // Whether the cloud has taken the request. If it has not, the move may be too young or too far gone.
  virtual bool abort(const MoveOrder& order) = 0;
  // Both are safe to repeat. `open` leaves alone a node that somebody else has closed.
  virtual void close(const Node& node, const std::string& plan) = 0;
  virtual void open(const Node& node) = 0;
};

// `stop` fails the driver's requests.
using DriverFactory = std::unique_ptr<Driver> (*)(const JobContext& context, const std::stop_token& stop);

// Define one at namespace scope.
struct DriverRegistration {
  explicit DriverRegistration(DriverFactory make) noexcept { registered().push_back(make); }

  static std::vector<DriverFactory>& registered() {
    static std::vector<DriverFactory> factories;
    return factories;
  }
};

}  // namespace berth
