// A request for a placement, from its workloads to durable decisions: decide, commit, record.
#pragma once

#include <stop_token>

#include "service/boost/way_chooser.h"
#include "service/ledger/writer.h"
#include "service/scheduler/decision_log.h"

namespace berth {

struct PlacementRequest {
  Origin origin;
  std::shared_ptr<const Sections> config;
  const Chain* chain = nullptr;  // One of `config`'s.
  std::vector<Workload> workloads;
  bool is_batch = false;  // If not, there is one workload.
  bool dry_run = false;
  std::size_t explained = 0;  // How many nodes a decision keeps the costs of, if more than its alternates.
  std::stop_token cancellation;
  std::string body;          // For its explanation; empty if it is long.
  std::string preempts_for;  // The workload's JSON, if victims may be named for it.
};

// Safe on any thread. It must outlive the writer, whose last jobs report to it.
class Placer {
 public:
  // Receives a decision for each workload, or one refusal; or else why there is none. It must not throw.
  using Done = std::function<void(const std::exception_ptr& error, std::span<const Decision> decisions)>;

  Placer(Writer& writer, Metrics& metrics, Concurrency concurrency);

  // Calls `done` once all that the decisions rest on is durable; for a dry run, at once. Or else throws Error.
  // For a batch or a pre-emption, the calling thread searches, and then waits for the writer.
  void place(PlacementRequest request, Done done);

  // Counts decisions, and keeps them for whoever asks why.
  void record(DecisionLog::Entry entry);
  [[nodiscard]] const DecisionLog& decisions() const { return decisions_; }
  WayChooser& way_chooser() { return way_chooser_; }

 private:
  struct Pending;

  void place_batch(Pending& pending);
  void place_with_victims(Pending& pending);
  void place_from_snapshot(Pending& pending, WayChooser::Passage& passage);
  void decide(Pending& pending, Transaction& transaction);
  Decision decide_one(Pending& pending, Transaction& transaction);
  void finish(Pending& pending, const std::exception_ptr& error);

  Writer* writer_;
  Metrics::Counter placements_;
  Metrics::Counter refusals_;
  DecisionLog decisions_;
  WayChooser way_chooser_;
};

}  // namespace berth
