// Carries approved plans out, wave by wave, through the drivers.
//
// A move is committed to the ledger before the cloud is asked for it, and is asked for again only once the cloud has
// shown no trace of it for a while. So no crash, time-out or change of leader makes a move run twice.
#pragma once

#include "service/executor/records.h"

namespace berth {

// For one thread. It has no clock or thread of its own, and forgetting its members loses nothing but time.
class Execution {
 public:
  struct Surroundings {
    Writer* writer = nullptr;
    Metrics* metrics = nullptr;
    std::vector<Driver*> drivers;
    std::function<bool()> is_leader;
    // When the workload or its node last had a sample; 0 if neither ever had.
    std::function<Timestamp(const Fleet&, const PlannedMove&)> last_sample;
  };

  explicit Execution(Surroundings surroundings) : around_(std::move(surroundings)) {}

  void tick(const Sections& config, Timestamp now);

 private:
  using MoveKey = std::pair<Uuid, Uuid>;  // A plan and a workload.

  [[nodiscard]] Driver* driver_of(const Fleet& fleet, const std::string& node) const;
  [[nodiscard]] bool is_taken_unasked(const StoredPlan& stored) const;
  void write(const Writer::Job& job) const;
  // Returns what the cloud's failure to answer means for the plan; empty if it answered.
  std::string attempt(const std::function<void()>& calls);

  void approve_by_settings();
  void approve_rounds();
  void follow(const std::string& workload, const RunningMove& running);
  void finish(const MoveOrder& order, const MoveReport& report);
  void open_nodes();
  void close_nodes(const StoredPlan& stored);
  // These two return what the plan, or the move, waits for.
  std::string advance(const StoredPlan& stored, const Approval& approval, bool follows_another);
  std::string try_to_start(const MoveOrder& order, const Approval& approval, bool follows_another);
  std::string why_stale(const Fleet& fleet, const MoveOrder& order) const;
  bool commit(const MoveOrder& order, const std::string& receipt);

  Surroundings around_;
  const Sections* config_ = nullptr;  // These three are the present tick's.
  Timestamp now_ = 0;
  std::string paused_;
  std::string last_trouble_;
  std::map<MoveKey, Timestamp> refused_since_;
  std::map<MoveKey, int> unheard_requests_;
  std::set<Uuid> reviewed_;
};

}  // namespace berth
