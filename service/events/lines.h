// What a job has to tell the feed. The writer stores it in the job's own commit.
#pragma once

#include <functional>

#include "base/json_writer.h"
#include "core/fleet.h"

namespace berth {

const std::vector<std::string>& event_kinds();

// Who asked for a job, and how.
struct Origin {
  std::string by = "berth";
  std::string why;
  Uuid request;
  std::string workload;  // The one that it is about, should it be refused.
};

// A line of the feed starts with one of these, and goes on in JSON.
enum class LineKind : char { kOrigin = 'O', kChain = 'C', kEvent = 'E', kDecision = 'D' };

// A workload has moved away from a node, or has been released there.
struct Departure {
  Uuid workload;
  std::string name;
  Uuid node;
  std::string node_name;
  Timestamp arrived_at = 0;
};

class EventLines {
 public:
  struct Line {
    LineKind kind = LineKind::kEvent;
    std::string json;
    std::string_view chain;  // A decision's outline, which outlasts the job.
  };
  using Fill = std::function<void(JsonWriter&)>;

  // One that is off takes nothing in, as in a rehearsal.
  explicit EventLines(bool is_on = false) : is_on_(is_on) {}

  [[nodiscard]] bool is_on() const { return is_on_; }
  [[nodiscard]] const std::vector<Line>& lines() const { return lines_; }
  void clear() { lines_.clear(); }

  void add(std::string_view kind, const Fill& fill);
  void add(std::string_view kind, const Fleet& fleet, const Consumer& consumer, const Fill& fill = {});
  // `before` held the claim on the node that was left: the workload as it was, or its stand-in.
  void add_departure(const Fleet& fleet, const Consumer& workload, const Consumer& before, bool has_arrived);
  std::vector<Departure> take_departures() { return std::exchange(departures_, {}); }
  void add_decision(std::string json, std::string_view chain) {
    lines_.push_back({LineKind::kDecision, std::move(json), chain});
  }
  // Adds what the change is about to do to the fleet.
  void describe(const Fleet& fleet, const Change& change);
  // For a consumer whose changes the caller describes better.
  void pass_over(const Uuid& consumer) { passed_over_.push_back(consumer); }

  Origin origin;

 private:
  void describe_consumer(const Fleet& fleet, const Consumer* old, const Consumer* now);
  void describe_provider(const Fleet& fleet, const Provider& provider, bool is_dropped);
  void describe_document(const std::string& kind, const std::string& key, bool existed, bool is_dropped);
  void add_subject(std::string_view kind, std::string_view subject);

  bool is_on_;
  std::vector<Line> lines_;
  std::vector<Uuid> passed_over_;
  std::vector<Departure> departures_;
};

// Of a move, its source.
const std::string& node_name_of(const Fleet& fleet, const Consumer& consumer);

}  // namespace berth
